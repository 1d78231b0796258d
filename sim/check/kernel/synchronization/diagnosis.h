// Finds what a race lacks, and whether it can go wrong on hardware.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_DIAGNOSIS_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_DIAGNOSIS_H_

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"

namespace mgpu::sim::kernel {

// `order` is that of the later access's block, and `read_flag` says whether a
// thread of that block has gone on with the result of an atomic read.
Diagnosis Diagnose(const Conflict& conflict, const ThreadOrder& order,
                   bool read_flag);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_DIAGNOSIS_H_
