// The decoders of the opcodes that arithmetic.cc lists.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_ARITHMETIC_H_
#define MGPU_SIM_PTX_ISA_SCALAR_ARITHMETIC_H_

#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {

// Integer arithmetic.
void DecodeIntegerAddSub(Decoder& d);  // add, sub, addc, subc
void DecodeIntegerMulMad(Decoder& d);  // mul, mad, madc, mul24, mad24
void DecodeIntegerDivRem(Decoder& d);
void DecodeIntegerMinMax(Decoder& d);
void DecodeIntegerAbsNeg(Decoder& d);
void DecodeSad(Decoder& d);
void DecodeDotProduct(Decoder& d);  // dp2a, dp4a

// Correctly rounded floating-point arithmetic.
void DecodeFloatAddSubMul(Decoder& d);
void DecodeFma(Decoder& d);  // And mad.
void DecodeFloatDiv(Decoder& d);
void DecodeRcpSqrt(Decoder& d);
void DecodeFloatMinMax(Decoder& d);
void DecodeFloatAbsNeg(Decoder& d);
void DecodeCopysign(Decoder& d);

// Decodes `rcp.approx.ftz.f64`, whose .approx and .f64 are taken.
void DecodeCoarseReciprocal(Decoder& d);

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_ARITHMETIC_H_
