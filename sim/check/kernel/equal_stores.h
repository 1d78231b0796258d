// Threads that store the same value do not race.

#ifndef MGPU_SIM_CHECK_KERNEL_EQUAL_STORES_H_
#define MGPU_SIM_CHECK_KERNEL_EQUAL_STORES_H_

#include <vector>

#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Whether every lane of the store is known to write the same bytes.
bool StoresOneValue(const Access& store);

// Removes the conflicts of a store, which is not yet made, with stores of the
// same value in the same instruction or in memory.
void RemoveEqualStores(const Access& store, const PatternBuilder& patterns,
                       std::vector<Conflict>& conflicts);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_EQUAL_STORES_H_
