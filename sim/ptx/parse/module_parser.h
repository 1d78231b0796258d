#ifndef MGPU_SIM_PTX_PARSE_MODULE_PARSER_H_
#define MGPU_SIM_PTX_PARSE_MODULE_PARSER_H_

#include <memory>
#include <string>

#include "runtime/result.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// ParseModule, for text that the module may keep.
Result<std::shared_ptr<const Module>> ParseOwnedText(std::string text);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_MODULE_PARSER_H_
