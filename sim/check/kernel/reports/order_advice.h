// Tells the user what a race lacks.

#ifndef MGPU_SIM_CHECK_KERNEL_REPORTS_ORDER_ADVICE_H_
#define MGPU_SIM_CHECK_KERNEL_REPORTS_ORDER_ADVICE_H_

#include <string>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/chip.h"

namespace mgpu::sim::kernel {

// Empty if the diagnosis says no more than that order is missing.
std::string OrderAdvice(const Chip& chip, const Diagnosis& diagnosis);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_REPORTS_ORDER_ADVICE_H_
