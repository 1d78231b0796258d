// Every instruction family that the front end has.

#ifndef MGPU_SIM_PTX_ISA_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_FAMILIES_H_

#include <vector>

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

// In the order of the manual.
std::vector<Family> Families();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_FAMILIES_H_
