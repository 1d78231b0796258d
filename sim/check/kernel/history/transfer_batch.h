// Gathers the threads of one asynchronous instruction into a pattern again.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_TRANSFER_BATCH_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_TRANSFER_BATCH_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

class TransferBatch {
 public:
  bool empty() const { return tiles_.empty(); }
  // Whether such a transfer may be added before the next `Clear`.
  bool Takes(const AccessRecord& event, ByteRange bytes) const {
    return empty() || (event == event_ && bytes.size() == size_ &&
                       tiles_.size() < kMaxLanes);
  }

  void Add(const AccessRecord& event, ByteRange bytes, uint16_t thread) {
    hull_ = hull_.Hull(bytes);
    if (!empty()) {
      Tile& row = tiles_.back();
      if (row.count == 1 && thread == row.thread) row.step = 0;
      if (thread == row.thread + row.count * row.step &&
          row.count < kMaxLanes &&
          bytes.begin == row.offset + uint64_t{row.count} * size_) {
        ++row.count;
        return;
      }
    }
    event_ = event;
    size_ = bytes.size();
    tiles_.push_back({.offset = bytes.begin,
                      .stride = size_,
                      .count = 1,
                      .rows = 1,
                      .thread = thread,
                      .step = 1});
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
