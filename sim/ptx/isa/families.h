// Every instruction family that the front end has.

#ifndef MGPU_SIM_PTX_ISA_FAMILIES_H_
#define MGPU_SIM_PTX_ISA_FAMILIES_H_

#include <vector>

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

// The instructions whose result in a lane depends on that lane's operands only.
Family ArithmeticFamily();
Family TranscendentalFamily();
Family BitsFamily();
Family ComparisonFamily();
Family ConversionFamily();
Family VideoFamily();
Family LibdeviceFamily();

// The instructions that move data, steer threads and make them meet.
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

// The instructions that work on matrices.
Family MmaFamily();
Family WmmaFamily();
Family WgmmaFamily();
Family MatrixMoveFamily();

// Asynchronous copies, and the barriers on which they complete.
//
// Data moves when a copy is issued, which is one of the orders that hardware
// allows. Observers are told what the access has to wait for, so a program that
// does not wait is reported although it computed the right values.
Family MbarrierFamily();
Family AsyncCopyFamily();
Family BulkCopyFamily();
Family TensorCopyFamily();
Family TensorMapFamily();

// All of them, in the order of the manual.
std::vector<Family> Families();

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_FAMILIES_H_
