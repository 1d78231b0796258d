// The instructions that move data, steer threads and make them meet.

#ifndef MGPU_SIM_PTX_ISA_SIMT_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_SIMT_FAMILIES_H_

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

Family MoveFamily();
Family LoadStoreFamily();
Family AtomicFamily();
Family ControlFamily();
Family CallFamily();
Family StackFamily();
Family BarrierFamily();
Family ClusterFamily();
Family WarpFamily();
Family SystemCallFamily();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_FAMILIES_H_
