// The code from here to end.inc may use the instructions that go with vectors
// of MGPU_VECTOR_BYTES: 16 for any processor, 32 for AVX2, or 64 for AVX-512.
// It includes vector.inc, in an unnamed namespace.
//
// Every other header must come before this one, so that no shared inline
// function gets instructions which the processor may lack. Lambdas do not get
// the target from every compiler, so the code uses none.

#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "runtime/options.h"
#include "sim/kernel/lanes.h"

#define MGPU_PRAGMA_TEXT(text) _Pragma(#text)
#define MGPU_PRAGMA(text) MGPU_PRAGMA_TEXT(text)
#define MGPU_INLINE __attribute__((always_inline)) inline

#if MGPU_VECTOR_BYTES == 64
#define MGPU_VECTOR_TARGET \
  "avx2,fma,f16c,bmi,bmi2,lzcnt,avx512f,avx512bw,avx512dq,avx512vl"
#define MGPU_INTRINSIC(name) _mm512_##name
#elif MGPU_VECTOR_BYTES == 32
#define MGPU_VECTOR_TARGET "avx2,fma,f16c,bmi,bmi2,lzcnt"
#define MGPU_INTRINSIC(name) _mm256_##name
#endif

#if defined(MGPU_VECTOR_TARGET) && defined(__clang__)
#include <immintrin.h>
MGPU_PRAGMA(clang attribute push(__attribute__((target(MGPU_VECTOR_TARGET))),
                                 apply_to = function))
#elif defined(MGPU_VECTOR_TARGET)
// GCC 12 warns of the undefined vectors in its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC push_options
MGPU_PRAGMA(GCC target(MGPU_VECTOR_TARGET))
#endif
