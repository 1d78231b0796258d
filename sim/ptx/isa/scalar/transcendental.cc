// The hardware interpolates these in tables that it does not publish. Here they
// are computed in double precision and rounded, which is within every bound.

#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "sim/numeric/float.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/arithmetic.h"
#include "sim/ptx/isa/scalar/float_mode.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

using RealFunction = double (*)(double);

double Reciprocal(double x) { return 1 / x; }
double ReciprocalRoot(double x) { return 1 / std::sqrt(x); }

template <RealFunction F>
uint64_t Nearest(FloatMode mode, uint64_t a, uint64_t /*b*/, uint64_t /*c*/) {
  const double result = F(ToDouble(mode.format(), a));
  if (std::isnan(result)) return NanFrom(mode, a);
  return mode.Input(FromDouble(mode.format(), result));
}

// The .ftz.f64 forms read and write only the upper word.
template <RealFunction F>
uint64_t Coarse(const X& x) {
  constexpr numeric::FloatFormat kUpperWord{11, 20};
  const double result = F(ToDouble(kUpperWord, kUpperWord.Flush(x.a >> 32)));
  return kUpperWord.Flush(FromDouble(kUpperWord, result)) << 32;
}

template <RealFunction F>
void DecodeNearest(Decoder& d, std::initializer_list<Type> types) {
  d.Require("approx");
  const FloatMode mode{.type = d.RequireType(types), .ftz = d.Take("ftz")};
  EmitUniform(d, Elementwise<Nearest<F>>, mode.type, 1, Pack(mode));
}

template <RealFunction F>
void DecodeSingle(Decoder& d) {
  DecodeNearest<F>(d, {kF32});
}

template <RealFunction F>
void DecodeSingleOrHalf(Decoder& d) {
  DecodeNearest<F>(d, {kF32, kF16, kF16x2, kBf16, kBf16x2});
}

void DecodeRsqrt(Decoder& d) {
  if (!d.Take("f64")) {
    DecodeSingle<ReciprocalRoot>(d);
    return;
  }
  d.Require("approx");
  EmitUniform(d,
              d.Take("ftz") ? Coarse<ReciprocalRoot>
                            : Elementwise<Nearest<ReciprocalRoot>>,
              kF64, 1, Pack(FloatMode{.type = kF64}));
}

constexpr Opcode kOpcodes[] = {
    {"rsqrt", ".f32, .f64, .ftz", DecodeRsqrt},
    {"sin", ".f32, .ftz", DecodeSingle<sin>},
    {"cos", ".f32, .ftz", DecodeSingle<cos>},
    {"lg2", ".f32, .ftz", DecodeSingle<log2>},
    {"ex2", ".f32, halves, .ftz", DecodeSingleOrHalf<exp2>},
    {"tanh", ".f32, halves", DecodeSingleOrHalf<tanh>},
};

}  // namespace

void DecodeCoarseReciprocal(Decoder& d) {
  d.Require("ftz");
  EmitUniform(d, Coarse<Reciprocal>, kF64, 1);
}

}  // namespace scalar

Family TranscendentalFamily() {
  return {"Approximate functions", scalar::kOpcodes};
}

}  // namespace mgpu::sim::ptx
