// The instructions whose result in a lane depends on that lane's operands only.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_SCALAR_FAMILIES_H_

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

Family ArithmeticFamily();
Family TranscendentalFamily();
Family BitsFamily();
Family ComparisonFamily();
Family ConversionFamily();
Family VideoFamily();
Family LibdeviceFamily();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SCALAR_FAMILIES_H_
