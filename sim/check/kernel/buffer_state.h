// What the checker keeps for each buffer that a launch touches.

#ifndef MGPU_SIM_CHECK_KERNEL_BUFFER_STATE_H_
#define MGPU_SIM_CHECK_KERNEL_BUFFER_STATE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "sim/check/kernel/history/buffer_history.h"
#include "sim/check/kernel/history/buffer_transfers.h"
#include "sim/check/kernel/synchronization/flags.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/byte_set_builder.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/initialized_bytes.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// Shared by all the workers.
struct BufferState {
  BufferState(const Buffer& touched, uint32_t workers, Arena& arena)
      : buffer(touched.shared_from_this()),
        initialized(touched.Attached<InitializedBytes>()),
        history(touched.size(), workers, arena),
        uses(Builders(touched.size(), std::make_index_sequence<kUses>())) {}

  ByteSetBuilder& bytes(Use use) { return uses[static_cast<size_t>(use)]; }

  const std::shared_ptr<const Buffer> buffer;
  // Gone once the buffer is, which a kernel's `free` may bring about.
  InitializedBytes& initialized;
  BufferHistory history;
  BufferTransfers transfers;
  std::array<ByteSetBuilder, kUses> uses;

  // Held across an atomic access that releases or acquires, so that `flags`
  // and `history` see such accesses in the order of their effects.
  std::mutex atomics;
  Flags flags;

 private:
  template <size_t... kIndex>
  static std::array<ByteSetBuilder, kUses> Builders(
      uint64_t size, std::index_sequence<kIndex...> /*uses*/) {
    return {(static_cast<void>(kIndex), ByteSetBuilder(size))...};
  }
};

class BufferStates {
 public:
  explicit BufferStates(uint32_t workers) : workers_(workers) {}

  // Thread-safe, given the thread's own arena, which must outlive all use of
  // the state.
  BufferState& Of(const Buffer& buffer, Arena& arena) {
    const std::lock_guard lock(mutex_);
    return by_number_.try_emplace(buffer.number(), buffer, workers_, arena)
        .first->second;
  }

 private:
  const uint32_t workers_;
  std::mutex mutex_;
  std::map<uint64_t, BufferState> by_number_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_BUFFER_STATE_H_
