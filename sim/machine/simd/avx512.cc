#ifdef __x86_64__
#define MGPU_VECTOR_BYTES 64
#define MGPU_VECTOR_OPS Avx512Ops
#include "sim/machine/simd/target.inc"
#endif
