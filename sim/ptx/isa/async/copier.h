// What the copies that one thread issues on its own have in common: their
// modifiers, their checked and observed accesses, and how they complete.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_COPIER_H_
#define MGPU_SIM_PTX_ISA_ASYNC_COPIER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/ptx/isa/async/barrier_word.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/simt/atomic_rules.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

// The operations with which an asynchronous copy can combine what it writes.
struct Reduction {
  // Whether the hardware has the operation for the type.
  bool Exists() const;
  // Combines `values` into `target`, which is aligned, atomically for each
  // element.
  void Apply(std::span<const std::byte> values, std::byte* target) const;

  AtomicOperation operation = AtomicOperation::kAdd;
  TensorType type = TensorType::kU32;
};

// The way that a copy goes. Its op's inputs start with those that
// `Route::Input` names.
struct Route {
  enum Input : uint8_t { kBarrier, kBlocks, kOwnInputs };

  bool to_global() const { return write.space == AddressSpace::kGlobal; }

  Request read;
  Request write;
  Request barrier;  // Unless it goes to global memory.
  bool multicast = false;
  std::optional<Reduction> reduction;
};

// Takes the modifiers for completion, multicast, caching and the reduction's
// operation, and the operands that go with them, from `index` on. Returns the
// first inputs in `inputs`.
Route TakeRoute(Decoder& d, AddressSpace to, AddressSpace from, bool reduce,
                size_t index, std::vector<Value>& inputs);

// One thread's copy. What returns false or null has faulted the block.
class Copier {
 public:
  // Runs `copy` for each active thread.
  static void ForEachThread(Block& block, const Op& op, const Route& route,
                            const std::function<bool(Copier&)>& copy);

  // One of the op's inputs after those of the route.
  uint64_t Input(size_t index) const {
    return block_.ReadLane(op_.inputs[Route::kOwnInputs + index], lane_);
  }

  // `size` is not 0. The bytes are valid until the op returns.
  const std::byte* Read(uint64_t address, uint32_t size, uint32_t alignment) {
    return Read(route_.read, address, size, alignment);
  }
  const std::byte* Read(Request request, uint64_t address, uint32_t size,
                        uint32_t alignment);
  // Writes to each block of a multicast. `bytes` is not empty.
  bool Write(uint64_t address, std::span<const std::byte> bytes,
             uint32_t alignment) {
    return Write(address, bytes, alignment, route_.reduction);
  }
  bool Write(uint64_t address, std::span<const std::byte> bytes,
             uint32_t alignment, const std::optional<Reduction>& reduction);
  // Tells the mbarriers, if there are any, that `bytes` bytes have come.
  bool Complete(uint32_t bytes);

  // Faults the block, and returns false.
  bool Refuse(Kind kind, std::string summary, std::string advice = "");

 private:
  Copier(Block& block, const Op& op, const Route& route, uint32_t lane)
      : block_(block), op_(op), route_(route), lane_(lane) {}

  bool FindBarriers();
  uint64_t InBlock(uint64_t address, uint32_t rank) const;

  Block& block_;
  const Op& op_;
  const Route& route_;
  uint32_t lane_;
  std::vector<BarrierWord> barriers_;  // One for each block that it goes to.
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_COPIER_H_
