#ifdef __x86_64__
#define MGPU_VECTOR_BYTES 64
#define MGPU_VECTOR_OPS Avx512Ops
#define MGPU_VECTOR_TARGET \
  "avx2,fma,bmi,bmi2,avx512f,avx512bw,avx512dq,avx512vl"
#include "sim/machine/simd/target.inc"
#endif
