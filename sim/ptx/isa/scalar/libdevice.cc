// Without a CUDA Toolkit, MLIR leaves calls of libdevice's functions as
// externs. The host's math library serves them. Single precision is computed in
// double precision and rounded, so it hardly depends on that library's version.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/numeric/float.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/lower/vector_lookup.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

// In these signatures, T is float or double.
enum class Shape : uint8_t {
  kUnary,    // T(T)
  kBinary,   // T(T, T)
  kScaled,   // T(T, int)
  kTest,     // int(T)
  kFma,      // T(T, T, T)
  kSinCos,   // void(T, T*, T*)
  kInteger,  // abs, with int for float and long long for double.
};

struct LibdeviceFunction {
  std::string_view for_float;
  std::string_view for_double;  // Empty if there is none.
  Shape shape;
  double (*compute)(double, double) = nullptr;
};

template <double (*F)(double)>
double Unary(double x, double /*unused*/) {
  return F(x);
}

double ReciprocalRoot(double x) { return 1 / std::sqrt(x); }
double PowerOfTen(double x) { return std::pow(10, x); }
double IsFinite(double x) { return std::isfinite(x) ? 1 : 0; }
double IsInfinite(double x) { return std::isinf(x) ? 1 : 0; }
double IsNan(double x) { return std::isnan(x) ? 1 : 0; }
double SignBit(double x) { return std::signbit(x) ? 1 : 0; }

double LogGamma(double x) {
  int sign = 0;  // Plain `lgamma` would write a global.
  return lgamma_r(x, &sign);
}

// The C library may take either zero, and may pass on a signaling NaN.
double Max(double x, double y) {
  return std::isnan(x) || y > x || (y == x && !std::signbit(y)) ? y : x;
}
double Min(double x, double y) { return -Max(-x, -y); }

double FastPower(double x, double y) { return std::exp2(y * std::log2(x)); }
double Divide(double x, double y) { return x / y; }
double Scale(double x, double n) { return std::ldexp(x, static_cast<int>(n)); }

constexpr LibdeviceFunction kFunctions[] = {
    {"__nv_abs", "__nv_llabs", Shape::kInteger},
    {"__nv_acosf", "__nv_acos", Shape::kUnary, Unary<acos>},
    {"__nv_acoshf", "__nv_acosh", Shape::kUnary, Unary<acosh>},
    {"__nv_asinf", "__nv_asin", Shape::kUnary, Unary<asin>},
    {"__nv_asinhf", "__nv_asinh", Shape::kUnary, Unary<asinh>},
    {"__nv_atan2f", "__nv_atan2", Shape::kBinary, atan2},
    {"__nv_atanf", "__nv_atan", Shape::kUnary, Unary<atan>},
    {"__nv_atanhf", "__nv_atanh", Shape::kUnary, Unary<atanh>},
    {"__nv_cbrtf", "__nv_cbrt", Shape::kUnary, Unary<cbrt>},
    {"__nv_ceilf", "__nv_ceil", Shape::kUnary, Unary<ceil>},
    {"__nv_copysignf", "__nv_copysign", Shape::kBinary, copysign},
    {"__nv_cosf", "__nv_cos", Shape::kUnary, Unary<cos>},
    {"__nv_coshf", "__nv_cosh", Shape::kUnary, Unary<cosh>},
    {"__nv_erfcf", "__nv_erfc", Shape::kUnary, Unary<erfc>},
    {"__nv_erff", "__nv_erf", Shape::kUnary, Unary<erf>},
    {"__nv_exp10f", "__nv_exp10", Shape::kUnary, Unary<PowerOfTen>},
    {"__nv_exp2f", "__nv_exp2", Shape::kUnary, Unary<exp2>},
    {"__nv_expf", "__nv_exp", Shape::kUnary, Unary<exp>},
    {"__nv_expm1f", "__nv_expm1", Shape::kUnary, Unary<expm1>},
    {"__nv_fabsf", "__nv_fabs", Shape::kUnary, Unary<fabs>},
    {"__nv_fast_cosf", "", Shape::kUnary, Unary<cos>},
    {"__nv_fast_exp10f", "", Shape::kUnary, Unary<PowerOfTen>},
    {"__nv_fast_expf", "", Shape::kUnary, Unary<exp>},
    {"__nv_fast_fdividef", "", Shape::kBinary, Divide},
    {"__nv_fast_log10f", "", Shape::kUnary, Unary<log10>},
    {"__nv_fast_log2f", "", Shape::kUnary, Unary<log2>},
    {"__nv_fast_logf", "", Shape::kUnary, Unary<log>},
    {"__nv_fast_powf", "", Shape::kBinary, FastPower},
    {"__nv_fast_sincosf", "", Shape::kSinCos},
    {"__nv_fast_sinf", "", Shape::kUnary, Unary<sin>},
    {"__nv_fast_tanf", "", Shape::kUnary, Unary<tan>},
    {"__nv_fdimf", "__nv_fdim", Shape::kBinary, fdim},
    {"__nv_finitef", "__nv_isfinited", Shape::kTest, Unary<IsFinite>},
    {"__nv_floorf", "__nv_floor", Shape::kUnary, Unary<floor>},
    {"__nv_fmaf", "__nv_fma", Shape::kFma},
    {"__nv_fmaxf", "__nv_fmax", Shape::kBinary, Max},
    {"__nv_fminf", "__nv_fmin", Shape::kBinary, Min},
    {"__nv_fmodf", "__nv_fmod", Shape::kBinary, fmod},
    {"__nv_hypotf", "__nv_hypot", Shape::kBinary, hypot},
    {"__nv_isinff", "__nv_isinfd", Shape::kTest, Unary<IsInfinite>},
    {"__nv_isnanf", "__nv_isnand", Shape::kTest, Unary<IsNan>},
    {"__nv_ldexpf", "__nv_ldexp", Shape::kScaled, Scale},
    {"__nv_lgammaf", "__nv_lgamma", Shape::kUnary, Unary<LogGamma>},
    {"__nv_log10f", "__nv_log10", Shape::kUnary, Unary<log10>},
    {"__nv_log1pf", "__nv_log1p", Shape::kUnary, Unary<log1p>},
    {"__nv_log2f", "__nv_log2", Shape::kUnary, Unary<log2>},
    {"__nv_logbf", "__nv_logb", Shape::kUnary, Unary<logb>},
    {"__nv_logf", "__nv_log", Shape::kUnary, Unary<log>},
    {"__nv_nearbyintf", "__nv_nearbyint", Shape::kUnary, Unary<nearbyint>},
    {"__nv_powf", "__nv_pow", Shape::kBinary, pow},
    {"__nv_powif", "__nv_powi", Shape::kScaled, pow},
    {"__nv_remainderf", "__nv_remainder", Shape::kBinary, remainder},
    {"__nv_rintf", "__nv_rint", Shape::kUnary, Unary<rint>},
    {"__nv_roundf", "__nv_round", Shape::kUnary, Unary<round>},
    {"__nv_rsqrtf", "__nv_rsqrt", Shape::kUnary, Unary<ReciprocalRoot>},
    {"__nv_scalbnf", "__nv_scalbn", Shape::kScaled, Scale},
    {"__nv_signbitf", "__nv_signbitd", Shape::kTest, Unary<SignBit>},
    {"__nv_sincosf", "__nv_sincos", Shape::kSinCos},
    {"__nv_sinf", "__nv_sin", Shape::kUnary, Unary<sin>},
    {"__nv_sinhf", "__nv_sinh", Shape::kUnary, Unary<sinh>},
    {"__nv_sqrtf", "__nv_sqrt", Shape::kUnary, Unary<sqrt>},
    {"__nv_tanf", "__nv_tan", Shape::kUnary, Unary<tan>},
    {"__nv_tanhf", "__nv_tanh", Shape::kUnary, Unary<tanh>},
    {"__nv_tgammaf", "__nv_tgamma", Shape::kUnary, Unary<tgamma>},
    {"__nv_truncf", "__nv_trunc", Shape::kUnary, Unary<trunc>},
};

template <typename T>
T Read(uint64_t bits) {
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(static_cast<uint32_t>(bits));
  } else {
    return std::bit_cast<T>(bits);
  }
}

uint64_t Bits(double value) { return std::bit_cast<uint64_t>(value); }
uint64_t Bits(float value) {
  return std::isnan(value) ? numeric::kF32.nan()
                           : std::bit_cast<uint32_t>(value);
}

// `config` is the function to call.
template <typename T, typename Second>
double Compute(const X& x) {
  return reinterpret_cast<double (*)(double, double)>(x.config)(
      Read<T>(x.a), Read<Second>(x.b));
}

template <typename T, typename Second = T>
uint64_t Call(const X& x) {
  return Bits(static_cast<T>(Compute<T, Second>(x)));
}

template <typename T>
uint64_t CallTest(const X& x) {
  return Compute<T, T>(x) != 0 ? 1 : 0;
}

template <typename T>
uint64_t Fma(const X& x) {
  return Bits(std::fma(Read<T>(x.a), Read<T>(x.b), Read<T>(x.c)));
}

uint64_t Abs(const X& x) { return std::min(x.a, -x.a); }

// Follows the `EmitScalar` of a call of the function `name`.
void VectorizeCall(Decoder& d, std::string_view name, Type type) {
  if (d.failed()) return;
  if (type == kF32) name.remove_suffix(1);
  Vectorize(d.builder(), std::string(name) + (type == kF32 ? ".f32" : ".f64"));
}

template <typename T>
void DecodeCall(Decoder& d, const LibdeviceFunction& function) {
  const Type type = sizeof(T) == 4 ? kF32 : kF64;
  const auto config = reinterpret_cast<uintptr_t>(function.compute);
  if (function.shape == Shape::kInteger) {
    const Type integer = sizeof(T) == 4 ? kS32 : kS64;
    d.EmitScalar(Abs, d.Returned(integer), {d.Argument(0, integer)});
    return;
  }
  const Value x = d.Argument(0, type);
  switch (function.shape) {
    case Shape::kBinary:
      d.EmitScalar(Call<T>, d.Returned(type), {x, d.Argument(1, type)}, config);
      break;
    case Shape::kScaled:
      d.EmitScalar(Call<T, int32_t>, d.Returned(type), {x, d.Argument(1, kS32)},
                   config);
      break;
    case Shape::kTest:
      d.EmitScalar(CallTest<T>, d.Returned(kS32), {x}, config);
      break;
    case Shape::kFma:
      d.EmitScalar(Fma<T>, d.Returned(type),
                   {x, d.Argument(1, type), d.Argument(2, type)});
      break;
    case Shape::kSinCos:
      for (const int output : {1, 2}) {
        const Value result = d.Temporary(type);
        d.EmitScalar(
            Call<T>, result, {x},
            reinterpret_cast<uintptr_t>(output == 1 ? Unary<sin> : Unary<cos>));
        if (type == kF32) {
          VectorizeCall(d, output == 1 ? "__nv_sinf" : "__nv_cosf", type);
        }
        d.builder().EmitTransfer({.kind = AccessKind::kStore},
                                 AddressSpace::kGeneric,
                                 d.Argument(output, kU64), 0, {&result, 1});
      }
      return;
    default:
      d.EmitScalar(Call<T>, d.Returned(type), {x}, config);
  }
  VectorizeCall(d, type == kF32 ? function.for_float : function.for_double,
                type);
}

bool DecodeExtern(Decoder& d, std::string_view name) {
  for (const LibdeviceFunction& function : kFunctions) {
    if (name == function.for_float) {
      DecodeCall<float>(d, function);
      return true;
    }
    if (name == function.for_double) {
      DecodeCall<double>(d, function);
      return true;
    }
  }
  return false;
}

std::vector<std::string_view> ExternNames() {
  std::vector<std::string_view> names;
  for (const LibdeviceFunction& function : kFunctions) {
    names.push_back(function.for_float);
    if (!function.for_double.empty()) names.push_back(function.for_double);
  }
  return names;
}

}  // namespace
}  // namespace scalar

Family LibdeviceFamily() {
  return {.title = "Math functions",
          .decode_extern = scalar::DecodeExtern,
          .extern_names = scalar::ExternNames};
}

}  // namespace mgpu::sim::ptx
