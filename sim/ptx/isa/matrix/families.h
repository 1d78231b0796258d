// The instructions that work on matrices.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_MATRIX_FAMILIES_H_

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

Family MmaFamily();
Family WmmaFamily();
Family WgmmaFamily();
Family MatrixMoveFamily();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_FAMILIES_H_
