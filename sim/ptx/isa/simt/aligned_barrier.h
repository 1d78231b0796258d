// The rule of `__syncthreads` and `gpu.barrier`: every thread of the block that
// has not returned runs the same one.

#ifndef MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_
#define MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "sim/machine/block.h"
#include "sim/machine/op.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// The payload of an aligned barrier number 0 that has no count of threads.
// Warp-specialized kernels meet at other forms, from different instructions.
class AlignedBarrier {
 public:
  struct Arrival {
    const Op* op = nullptr;
    uint32_t lane = 0;
  };

  AlignedBarrier(const Module& module, const Function& function,
                 const Instruction& instruction)
      : module_(module), function_(function), instruction_(instruction) {}

  // Two threads wait for each other. Reports it if their barriers differ.
  static void CheckSame(Block& block, Arrival first, Arrival second);
  // The barrier has filled. Warns if threads that exited had gone around it.
  static void CheckNoneSkipped(Block& block, Arrival arrival);
  // Some threads have arrived. Warns if others are on their way around it, in a
  // kernel where those that exit may also have returned early.
  static void CheckNoneSkipping(Block& block, Arrival arrival);

 private:
  // A store or a conditional branch that follows the barrier, and that no
  // thread exits without running, if it stands at `op`, or at the kernel's
  // start if that is null. Such a thread has then not returned early. Null if
  // there is none.
  const Instruction* CodeAfter(const Op* op) const;
  const Instruction* FindCodeAfter(uint32_t start) const;
  static void ReportSkip(Block& block, Arrival arrival, const LaneMask& lanes,
                         const Instruction& later);

  const Module& module_;
  const Function& function_;
  const Instruction& instruction_;
  struct Searches {
    std::once_flag done;
    const Instruction* from_start = nullptr;
    std::mutex mutex;
    std::map<const Op*, const Instruction*> from_ops;
  };
  std::unique_ptr<Searches> searches_ = std::make_unique<Searches>();
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_
