#include "sim/check/kernel/global_transfers.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "sim/check/kernel/history/pattern.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {
namespace {

// Gathers the accesses of one instruction, to give them to a history at once.
class Batch {
 public:
  explicit Batch(Worker& worker) : worker_(worker) {}

  void Add(BufferState& buffer, const AccessRecord& event, ByteRange bytes,
           uint16_t thread) {
    if (&buffer != buffer_ || event != event_ || bytes.size() != size_ ||
        tiles_.size() == kMaxLanes) {
      Flush();
      buffer_ = &buffer;
      event_ = event;
      size_ = bytes.size();
    }
    hull_ = hull_.Hull(bytes);
    if (!tiles_.empty()) {
      Tile& row = tiles_.back();
      if (thread == row.thread + row.count &&
          bytes.begin == row.offset + uint64_t{row.count} * size_) {
        ++row.count;
        return;
      }
    }
    tiles_.push_back({.offset = bytes.begin,
                      .stride = size_,
                      .count = 1,
                      .rows = 1,
                      .thread = thread,
                      .step = 1});
  }

  void Flush() {
    if (tiles_.empty()) return;
    buffer_->history.Record(
        event_, {.tiles = tiles_, .hull = hull_, .size = size_}, nullptr,
        {worker_.number, worker_.arena, worker_.conflicts});
    tiles_.clear();
    hull_ = {};
  }

 private:
  Worker& worker_;
  BufferState* buffer_ = nullptr;
  AccessRecord event_ = {};
  uint32_t size_ = 0;
  ByteRange hull_;
  std::vector<Tile> tiles_;
};

}  // namespace

void GlobalTransfers::Clear() {
  reads_.clear();
  writes_.clear();
  private_sources_.clear();
}

void GlobalTransfers::Add(BufferState& buffer, const AsyncAccess& access) {
  if (Writes(access.event.mode())) {
    writes_.push_back({access, &buffer, buffer.transfers.Add(access)});
    return;
  }
  reads_.push_back({access, &buffer});
  if (std::ranges::count(private_sources_, &buffer) == 0) {
    private_sources_.push_back(&buffer);
  }
}

void GlobalTransfers::BeforeWrite(const BufferState& buffer, Mode mode) {
  if (!IsAtomic(mode) && std::ranges::count(private_sources_, &buffer) == 0) {
    return;
  }
  private_sources_.clear();
  for (Transfer& read : reads_) {
    if (!read.handle) read.handle = read.buffer->transfers.Add(read.access);
  }
}

void GlobalTransfers::ForEachRead(
    const std::function<void(AsyncAccess&)>& visit) {
  for (Transfer& read : reads_) visit(read.access);
}

bool GlobalTransfers::End(std::vector<Transfer>& transfers, const Ended& ended,
                          Time now, const ThreadOrder* engine) {
  Batch batch(*worker_);
  std::vector<Transfer> listed;
  const auto count = std::erase_if(transfers, [&](const Transfer& transfer) {
    if (!ended(transfer.access)) return false;
    AccessRecord event = transfer.access.event;
    event.time = now;
    if (engine != nullptr) event.block = engine->block();
    batch.Add(
        *transfer.buffer, event, transfer.access.bytes,
        engine != nullptr ? engine->copy_engine() : transfer.access.thread);
    if (transfer.handle) listed.push_back(transfer);
    return true;
  });
  // Another worker must find each in one place or the other.
  batch.Flush();
  for (const Transfer& transfer : listed) {
    transfer.buffer->transfers.Remove(*transfer.handle);
  }
  return count != 0;
}

}  // namespace mgpu::sim::kernel
