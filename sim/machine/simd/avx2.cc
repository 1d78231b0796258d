#ifdef __x86_64__
#define MGPU_VECTOR_BYTES 32
#define MGPU_VECTOR_OPS Avx2Ops
#include "sim/machine/simd/target.inc"
#endif
