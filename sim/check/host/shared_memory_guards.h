// Keeps the pages of host-shared memory protected on which every access of the
// host would be a race.

#ifndef MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_
#define MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "sim/check/host/page_guard.h"
#include "sim/check/order/history.h"
#include "sim/check/order/stream_clock.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::host {

// Not thread-safe, but for `OpenAll`.
class SharedMemoryGuards {
 public:
  // Each protected range takes two of the 65,530 mappings that Linux allows a
  // process. Past this many, the oldest buffers are opened.
  static constexpr size_t kMostRanges = 4096;

  explicit SharedMemoryGuards(const order::History& history)
      : history_(history) {}

  void Add(const Buffer& buffer);
  // Leaves the buffer closed for good.
  void Remove(const Buffer& buffer);

  // Work has touched a host-shared buffer. It is in the history by the next
  // `Apply`.
  void NoteTouches(const BufferFootprint& footprint);
  // The host has waited for the chain of `last`, up to and including it. The
  // history has not forgotten that yet.
  void NoteAwaited(order::Epoch last);

  // Brings the protection up to date. Calls `before_closing` first if any page
  // is to be protected.
  void Apply(const std::function<void()>& before_closing);

  // Opens the live buffer that has `address` on one of its pages, until work
  // touches it again. Returns false if there is none.
  bool Open(uintptr_t address);
  // The same, if such an access to these addresses of one buffer would fault.
  void OpenIfItStops(ByteRange addresses, bool is_write);
  // Opens every buffer until the next `Apply`. The threads that run a kernel
  // may call it together.
  void OpenAll();

 private:
  PageGuard* Find(uintptr_t address);
  void Open(PageGuard& guard);
  void Release(PageGuard& guard, ByteSet bytes) const;

  const order::History& history_;
  std::map<uintptr_t, PageGuard> guards_;
  std::map<uint32_t, uint64_t> awaited_steps_;  // By chain.
  // These hold keys of `guards_`, some of buffers that have been removed since.
  std::map<uintptr_t, std::vector<order::Touch>> newly_awaited_;
  std::set<uintptr_t> stale_;  // To be worked out afresh from the history.
  std::set<uintptr_t> changed_;

  std::map<uint64_t, PageGuard*> closed_;  // By the buffer's number.
  std::atomic<size_t> ranges_ = 0;
  std::mutex opening_all_;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_SHARED_MEMORY_GUARDS_H_
