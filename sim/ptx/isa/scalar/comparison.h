#ifndef MGPU_SIM_PTX_ISA_SCALAR_COMPARISON_H_
#define MGPU_SIM_PTX_ISA_SCALAR_COMPARISON_H_

#include <compare>
#include <cstdint>

#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {

// A comparison operator, as the set of outcomes for which it holds.
struct Relation {
  static constexpr uint8_t kLess = 1;
  static constexpr uint8_t kEqual = 2;
  static constexpr uint8_t kGreater = 4;
  static constexpr uint8_t kUnordered = 8;

  bool Holds(std::partial_ordering order) const {
    if (order < 0) return (outcomes & kLess) != 0;
    if (order > 0) return (outcomes & kGreater) != 0;
    return (outcomes & (order == 0 ? kEqual : kUnordered)) != 0;
  }

  uint8_t outcomes = 0;
};

// Requires .eq, .lt or the like, as suits operands of `type`.
Relation RequireRelation(Decoder& d, Type type);

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_COMPARISON_H_
