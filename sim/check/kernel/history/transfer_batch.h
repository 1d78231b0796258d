// Gathers the threads of one asynchronous instruction into a pattern again.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_TRANSFER_BATCH_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_TRANSFER_BATCH_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

class TransferBatch {
 public:
  bool empty() const { return tiles_.empty(); }
  // Whether such a transfer may be added before the next `Clear`.
  bool Takes(const AccessRecord& event, const AsyncAccess& transfer) const {
    return empty() ||
           (event == event_ && tiles_.size() < kMaxLanes &&
            transfer.bytes.size() == size_ * uint64_t{transfer.threads});
  }

  // As made by `engine`'s copy engine, or else by its own threads.
  void Add(const AccessRecord& event, const AsyncAccess& transfer,
           const ThreadOrder* engine) {
    const auto thread = static_cast<uint16_t>(
        engine != nullptr ? engine->copy_engine() : transfer.thread);
    const auto count = static_cast<uint16_t>(transfer.threads);
    hull_ = hull_.Hull(transfer.bytes);
    if (empty()) {
      event_ = event;
      size_ = transfer.bytes_per_thread();
    } else if (Tile& row = tiles_.back();
               thread == row.thread + row.count * row.step &&
               row.count < kMaxLanes &&
               transfer.bytes.begin ==
                   row.offset + uint64_t{row.count} * size_) {
      row.count += count;
      return;
    }
    tiles_.push_back({.offset = transfer.bytes.begin,
                      .stride = size_,
                      .count = count,
                      .rows = 1,
                      .thread = thread,
                      .step = static_cast<int16_t>(engine == nullptr)});
  }
  void Clear() {
    tiles_.clear();
    hull_ = {};
  }

  const AccessRecord& event() const { return event_; }
  Pattern pattern() const {
    return {.tiles = tiles_, .hull = hull_, .size = size_};
  }

 private:
  AccessRecord event_ = {};
  uint32_t size_ = 0;
  ByteRange hull_;
  std::vector<Tile> tiles_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_TRANSFER_BATCH_H_
