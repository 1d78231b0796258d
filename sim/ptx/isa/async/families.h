// Asynchronous copies, and the barriers on which they complete.
//
// Data moves when a copy is issued, which is one of the orders that hardware
// allows. Observers are told what the access has to wait for, so a program that
// does not wait is reported although it computed the right values.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_ASYNC_FAMILIES_H_

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

Family MbarrierFamily();
Family AsyncCopyFamily();
Family BulkCopyFamily();
Family TensorCopyFamily();
Family TensorMapFamily();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_FAMILIES_H_
