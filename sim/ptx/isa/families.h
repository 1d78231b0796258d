// Every instruction family that the interpreter has.

#ifndef MGPU_SIM_PTX_ISA_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_FAMILIES_H_

#include <vector>

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::exec {

// In the order of the manual.
std::vector<Family> Families();

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_ISA_FAMILIES_H_
