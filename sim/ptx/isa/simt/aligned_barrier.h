// The rule of `__syncthreads` and `gpu.barrier`: every thread of the block that
// has not returned runs the same one.

#ifndef MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_
#define MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_

#include <cstdint>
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

 private:
  // A store that follows the barrier, and that no thread exits without running.
  // A thread that has exited has then not returned early. Null if there is
  // none.
  const Instruction* FindStoreAfter() const;

  const Module& module_;
  const Function& function_;
  const Instruction& instruction_;
  struct Search {
    std::once_flag done;
    const Instruction* store = nullptr;
  };
  std::unique_ptr<Search> search_ = std::make_unique<Search>();
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_ALIGNED_BARRIER_H_
