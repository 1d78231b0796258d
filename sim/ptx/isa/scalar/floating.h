// Correctly rounded floating-point arithmetic. arithmetic.cc lists the opcodes.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_FLOATING_H_
#define MGPU_SIM_PTX_ISA_SCALAR_FLOATING_H_

#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {

void DecodeFloatAddSubMul(Decoder& d);
void DecodeFma(Decoder& d);  // And mad.
void DecodeFloatDiv(Decoder& d);
void DecodeRcpSqrt(Decoder& d);
void DecodeFloatMinMax(Decoder& d);
void DecodeFloatAbsNeg(Decoder& d);
void DecodeCopysign(Decoder& d);

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_FLOATING_H_
