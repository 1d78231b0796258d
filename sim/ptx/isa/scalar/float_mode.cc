#include "sim/ptx/isa/scalar/float_mode.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/numeric/float.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {
namespace {

// The choices are in the order of Rounding.
std::optional<numeric::Rounding> AsRounding(std::optional<size_t> choice) {
  if (!choice) return std::nullopt;
  return static_cast<numeric::Rounding>(*choice);
}

}  // namespace

uint64_t FloatMode::Round(const numeric::Real& exact) const {
  const numeric::FloatFormat f = format();
  uint64_t bits = Encode(f, exact, rounding);
  if (ftz && f.Magnitude(bits) == f.min_normal()) {
    // A result is flushed if it is tiny when rounded to full precision, which
    // its double has.
    numeric::Real twice = exact;
    ++twice.exponent;
    if (f.Magnitude(Encode(f, twice, rounding)) < 2 * f.min_normal()) --bits;
  }
  return Clamp(Input(bits));
}

uint64_t FloatMode::Clamp(uint64_t bits) const {
  if (!sat && !relu) return bits;
  const numeric::FloatFormat f = format();
  if (f.IsNan(bits)) return sat ? 0 : f.nan();
  if (f.IsNegative(bits)) return 0;
  return sat ? std::min(bits, f.one()) : bits;
}

std::optional<numeric::Rounding> TakeRounding(Decoder& d) {
  return AsRounding(d.TakeOneOf({"rn", "rz", "rm", "rp"}));
}

std::optional<numeric::Rounding> TakeIntegerRounding(Decoder& d) {
  return AsRounding(d.TakeOneOf({"rni", "rzi", "rmi", "rpi"}));
}

FloatMode RequireFloatType(Decoder& d) {
  FloatMode mode{.type =
                     d.RequireType({kF16, kF16x2, kBf16, kBf16x2, kF32, kF64})};
  mode.ftz =
      (mode.type == kF32 || mode.format() == numeric::kF16) && d.Take("ftz");
  return mode;
}

}  // namespace mgpu::sim::ptx::scalar
