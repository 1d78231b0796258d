// The modifiers of floating-point instructions, and what they do to a value.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_FLOAT_MODE_H_
#define MGPU_SIM_PTX_ISA_SCALAR_FLOAT_MODE_H_

#include <cstdint>
#include <optional>

#include "sim/numeric/float.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {

struct FloatMode {
  numeric::FloatFormat format() const { return FormatOf(type); }

  // Applies .ftz to an operand.
  uint64_t Input(uint64_t bits) const {
    return ftz ? format().Flush(bits) : bits;
  }

  // Rounds a result, and applies .ftz, .sat and .relu to it.
  uint64_t Round(const numeric::Real& exact) const;
  // Applies .sat and .relu to a result.
  uint64_t Clamp(uint64_t bits) const;

  Type type = kF32;
  numeric::Rounding rounding = numeric::Rounding::kNearestEven;
  bool ftz = false;
  bool sat = false;
  bool relu = false;
  bool prefer_nan = false;  // Of min and max.
  bool xor_sign = false;    // Of min and max.
};

// Takes .rn, .rz, .rm or .rp; or .rni and the like.
std::optional<numeric::Rounding> TakeRounding(Decoder& d);
std::optional<numeric::Rounding> TakeIntegerRounding(Decoder& d);

// Takes an arithmetic type, and .ftz where that type has it.
FloatMode RequireFloatType(Decoder& d);

// An operation on one element of each operand, with .ftz applied to them.
using ElementFunction = uint64_t (*)(FloatMode mode, uint64_t a, uint64_t b,
                                     uint64_t c);

// The lane function that applies `kFunction` to each element. Its `config` is a
// FloatMode.
template <ElementFunction kFunction>
uint64_t Elementwise(const X& x) {
  const auto mode = Unpack<FloatMode>(x);
  const auto apply = [&](int shift, uint64_t mask) {
    return kFunction(mode, mode.Input(x.a >> shift & mask),
                     mode.Input(x.b >> shift & mask),
                     mode.Input(x.c >> shift & mask));
  };
  if (!IsPacked(mode.type)) return apply(0, UINT64_MAX);
  return apply(0, 0xFFFF) | apply(16, 0xFFFF) << 16;
}

// Only .f64 arithmetic keeps a NaN's payload, and makes it quiet. An invalid
// operation there gives kInvalidDouble.
inline constexpr uint64_t kQuietDouble = uint64_t{1} << 51;
inline constexpr uint64_t kInvalidDouble = 0xFFF8'0000'0000'0000;

// The NaN that an operation gives whose operands, in order of priority, are
// these.
inline uint64_t NanFrom(FloatMode mode, uint64_t first, uint64_t second = 0,
                        uint64_t third = 0) {
  if (mode.type != kF64) return mode.format().nan();
  for (const uint64_t operand : {first, second, third}) {
    if (numeric::kF64.IsNan(operand)) return operand | kQuietDouble;
  }
  return kInvalidDouble;
}

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_FLOAT_MODE_H_
