#ifndef MGPU_SIM_PTX_PARSE_INITIALIZER_H_
#define MGPU_SIM_PTX_PARSE_INITIALIZER_H_

#include <cstdint>
#include <span>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Parses what follows the `=` of a declaration into `variable`, whose shape is
// `lengths`, outermost first. If the first length is 0, the initializer sets
// the variable's size.
void ParseInitializer(Builder& builder, std::span<const uint64_t> lengths,
                      Variable& variable);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_INITIALIZER_H_
