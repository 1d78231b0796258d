#define MGPU_VECTOR_BYTES 16
#define MGPU_VECTOR_OPS PortableOps
#include "sim/machine/simd/target.inc"
