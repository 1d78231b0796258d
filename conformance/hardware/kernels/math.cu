// libdevice and the arithmetic intrinsics.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common.cuh"

// Writes each value to a row of its own, so that a difference can be traced.
struct Rows {
  __device__ Rows& operator<<(u32 value) {
    *next = value;
    next += blockDim.x;
    return *this;
  }
  __device__ Rows& operator<<(int value) { return *this << u32(value); }
  __device__ Rows& operator<<(u64 value) {
    return *this << u32(Hash() << value);
  }
  __device__ Rows& operator<<(long long value) { return *this << u64(value); }
  __device__ Rows& operator<<(float value) {
    return *this << (value == value ? __float_as_uint(value) : 1);
  }
  __device__ Rows& operator<<(double value) {
    return *this << (value == value ? __double_as_longlong(value) : 1);
  }

  u32* next;
};

// From about -2^(31 - scale) to 2^(31 - scale).
__device__ float Scaled(u32 word, int scale) {
  return ldexpf(static_cast<int>(word), -scale);
}

KERNEL exact_float(const u32* in, u32* out) {
  const float any = __uint_as_float(in[Id()]);
  const float x = Scaled(in[Id() + 128], 24), y = Scaled(in[Id() + 256], 28);
  int exponent, quotient;
  float whole;
  Rows rows{out + Id()};
  rows << x / y << any / x << sqrtf(fabsf(any)) << fmaf(x, y, any)
       << fmodf(x, y) << remainderf(x, y) << floorf(x) << ceilf(x) << roundf(x)
       << rintf(x) << truncf(x) << llrintf(x) << copysignf(x, any)
       << nextafterf(any, y) << fdimf(x, y) << fminf(any, x) << ilogbf(any)
       << scalbnf(any, Id() - 64) << __fadd_rd(x, y) << __fmul_ru(x, any)
       << __fdiv_rz(x, y) << __frcp_ru(any) << __fsqrt_rd(fabsf(x))
       << __saturatef(y) << __float2int_ru(any)
       << __ull2float_rz(u64{in[Id()]} << 20);
  rows << frexpf(any, &exponent) << modff(x, &whole)
       << remquof(x, y, &quotient);
  rows << exponent << whole << quotient;
}

KERNEL exact_double(const u32* in, u32* out) {
  const double any = reinterpret_cast<const double*>(in)[Id()];
  const double x = static_cast<int>(in[Id() + 512]) / 3e7;
  const double y = static_cast<int>(in[Id() + 640]) / 7e8;
  Rows{out + Id()} << x / y << any / x << sqrt(fabs(any)) << fma(x, y, any)
                   << fmod(x, y) << remainder(x, y) << floor(x) << round(x)
                   << llround(x) << nextafter(any, y) << ilogb(any)
                   << ldexp(any, Id() - 64) << __dadd_ru(x, y)
                   << __dmul_rd(x, any) << __ddiv_rz(x, y) << __drcp_rn(any)
                   << __double2float_rd(any) << __double2ll_rn(x * 1e15)
                   << __double2hiint(x) << exp(x) << sin(x) << cos(any);
}

template <typename Pair>
__device__ u32 Bits(Pair pair) {
  u32 bits;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

KERNEL half_precision(const u32* in, u32* out) {
  const float x = Scaled(in[Id()], 24), y = Scaled(in[Id() + 128], 30);
  const __half2 a = __floats2half2_rn(x, y), b = __floats2half2_rn(y, 0.1F);
  const __nv_bfloat162 c = __floats2bfloat162_rn(x, y);
  const __nv_bfloat162 d = __lowhigh2highlow(c);
  const __nv_fp8x4_e4m3 narrow(float4{x, y, x * 8, y / 64});
  Rows{out + Id()} << Bits(__hadd2_rn(a, b)) << Bits(__hfma2(a, a, b))
                   << Bits(__hmul2_sat(a, b)) << Bits(__hmax2(a, __hneg2(b)))
                   << Bits(__hlt2(a, b)) << Bits(h2floor(a))
                   << __half2int_rd(__low2half(a)) << __high2float(a)
                   << Bits(__hfma2(c, d, c)) << Bits(__hsub2_rn(c, d))
                   << Bits(__habs2(c))
                   << __bfloat162float(__float2bfloat16_rz(x)) << Bits(narrow)
                   << static_cast<float4>(narrow).z
                   << static_cast<float>(__nv_fp8_e5m2(x));
}

KERNEL integer_intrinsics(const u32* in, u32* out) {
  const u32 a = in[Id()], b = in[Id() + 128], c = in[Id() + 256];
  const u64 wide = u64{a} << 32 | b;
  Rows{out + Id()} << __clz(a >> Id() % 32) << __ffsll(wide << Id() % 64)
                   << __popcll(wide) << __brevll(wide) << __byte_perm(a, b, c)
                   << __funnelshift_l(a, b, c) << __funnelshift_rc(a, b, c % 40)
                   << __mulhi(a, b) << __umul64hi(wide, wide) << __mul24(a, b)
                   << __usad(a, b, c) << __rhadd(a, b) << __dp4a(a, b, c)
                   << __vaddss4(a, b) << __vabsdiffu2(a, b) << __vcmpgts4(a, b)
                   << __vavgu4(a, b) << __vsadu4(a, b) << __vmaxs2(a, b)
                   << __vsubus2(a, b) << __vnegss4(a) << __fns(a, 3, Id() % 5);
}

// These use approximate instructions, so they are compared with a tolerance.
KERNEL float_library(const u32* in, u32* out) {
  const float x = Scaled(in[Id()], 29), u = Scaled(in[Id() + 8], 31);
  const float p = fabsf(x) + 0.25F, far = Scaled(in[Id() + 16], -20);
  Rows{out + Id()} << sinf(x) << cosf(x) << tanf(u) << sinf(far) << cosf(far)
                   << sinpif(x) << cospif(x) << asinf(u) << acosf(u) << atanf(x)
                   << atan2f(x, u) << sinhf(x) << coshf(x) << tanhf(x)
                   << asinhf(x) << acoshf(p + 1) << atanhf(u) << expf(x)
                   << exp2f(x) << exp10f(u) << expm1f(u) << logf(p) << log2f(p)
                   << log10f(p) << log1pf(p) << powf(p, x) << powf(x, 3)
                   << cbrtf(x) << rcbrtf(p) << rsqrtf(p) << hypotf(x, u)
                   << norm3df(x, u, p) << erff(x) << erfcf(x) << erfinvf(u)
                   << normcdff(x) << lgammaf(p) << tgammaf(p) << j0f(x)
                   << y1f(p) << cyl_bessel_i0f(x) << __sinf(u) << __cosf(u)
                   << __expf(u) << __logf(p) << __powf(p, u) << __fdividef(x, p)
                   << logf(-p);
}

// Each result is shown as what is left of it beyond a float, scaled up by 2^28:
// the tolerance then stands for some tens of units in the last place.
KERNEL double_library(const u32* in, u32* out) {
  const double x = static_cast<int>(in[Id()]) / 1.1e9;
  const double u = static_cast<int>(in[Id() + 8]) / 2.2e9, p = fabs(x) + 0.25;
  const double results[] = {
      sin(x),   cos(x * 1e22), tan(u),    sinpi(x),   asin(u),   acos(u),
      atan(x),  atan2(x, u),   sinh(x),   cosh(x),    tanh(x),   asinh(x),
      atanh(u), exp2(x),       exp10(u),  expm1(u),   log(p),    log2(p),
      log10(p), log1p(p),      pow(p, x), cbrt(x),    rsqrt(p),  hypot(x, u),
      erf(x),   erfc(x),       erfinv(u), normcdf(x), lgamma(p), tgamma(p),
      j1(x),    y0(p)};
  Rows rows{out + Id()};
  for (const double result : results) {
    rows << static_cast<float>(ldexp(result - static_cast<float>(result), 28));
  }
}
