// The steps from a decoded function to ops, in the order in which they run.

#ifndef MGPU_SIM_MACHINE_PASSES_PASSES_H_
#define MGPU_SIM_MACHINE_PASSES_PASSES_H_

#include <cstdint>
#include <memory>
#include <span>

#include "sim/machine/code.h"
#include "sim/machine/passes/ir.h"

namespace mgpu::sim {

// A limit on the live variables of a function's blocks, summed over the blocks.
// The compiler's time and memory grow with that sum.
inline constexpr uint64_t kMaxLivePairs = 1 << 24;

// Drops blocks that are empty or that nothing reaches, and joins straight runs.
void SimplifyBlocks(FunctionIr& function);

// Removes copies, and pure nodes whose result nothing reads. Returns false if
// the function is past kMaxLivePairs.
[[nodiscard]] bool RemoveCopies(FunctionIr& function);

// Whether the kernel's threads only compute, branch, load and store weakly,
// wait for all the others, and end. Such threads cannot tell whether those of
// other blocks run beside them.
bool BlocksAreIndependent(const FunctionIr& kernel, const VectorOps& vectors,
                          bool (*is_block_barrier)(const Node&));

// Makes the result of an integer division by zero an undefined value.
void WatchDivisions(FunctionIr& function);

// Moves to `setup` what a kernel computes from its arguments, its thread index
// and other values that are the same in every block.
void HoistInvariants(FunctionIr& kernel);

// Puts the blocks in the order in which divergent lanes should run them: every
// edge goes forward, but for one from the end of each loop to its start.
// Afterwards a closed block falls only into the block that follows it. Sets
// `in_loop`.
void OrderBlocks(FunctionIr& function);

// Sets `live_in`. It is valid until the function changes. Gives up and returns
// false if the lists get more than `limit` entries in all.
bool FindLiveVariables(FunctionIr& function, uint64_t limit = UINT64_MAX);

// Zeroes the variables that may be read before they are written, and tells each
// kSave and kRestore its variables. Leaves `live_in` valid.
void InitializeAndSave(FunctionIr& function);

// Sets `AccessSite::result_used` and `seeds_cas` throughout a kernel, and
// clears `volatile_data` where a load may poll a flag.
void ClassifyAccesses(std::span<FunctionIr> functions);

// Finds the plain loads whose values a thread may discard, and adds the gates
// that tell whether it does. Returns `KernelInfo::uses`. Leaves `live_in`
// valid.
std::shared_ptr<const UseGraph> GateLoads(std::span<FunctionIr> functions);

// Gives variables their slots, and makes the ops of `code`. Callees come before
// their callers in `functions`, so the kernel is last.
void Link(std::span<FunctionIr> functions, Code& code);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_PASSES_H_
