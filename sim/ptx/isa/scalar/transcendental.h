#ifndef MGPU_SIM_PTX_ISA_SCALAR_TRANSCENDENTAL_H_
#define MGPU_SIM_PTX_ISA_SCALAR_TRANSCENDENTAL_H_

#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {

// Decodes `rcp.approx.ftz.f64`, whose .approx and .f64 are taken.
void DecodeCoarseReciprocal(Decoder& d);

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_TRANSCENDENTAL_H_
