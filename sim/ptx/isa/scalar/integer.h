// Integer arithmetic. arithmetic.cc lists the opcodes.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_INTEGER_H_
#define MGPU_SIM_PTX_ISA_SCALAR_INTEGER_H_

#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {

void DecodeIntegerAddSub(Decoder& d);  // add, sub, addc, subc
void DecodeIntegerMulMad(Decoder& d);  // mul, mad, madc, mul24, mad24
void DecodeIntegerDivRem(Decoder& d);
void DecodeIntegerMinMax(Decoder& d);
void DecodeIntegerAbsNeg(Decoder& d);
void DecodeSad(Decoder& d);
void DecodeDotProduct(Decoder& d);  // dp2a, dp4a

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_INTEGER_H_
