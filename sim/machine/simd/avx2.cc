#ifdef __x86_64__
#define MGPU_VECTOR_BYTES 32
#define MGPU_VECTOR_OPS Avx2Ops
#define MGPU_VECTOR_TARGET "avx2,fma,bmi,bmi2"
#include "sim/machine/simd/target.inc"
#endif
