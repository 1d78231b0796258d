#include "sim/check/kernel/global_transfers.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "sim/check/kernel/history/transfer_batch.h"

namespace mgpu::sim::kernel {
namespace {

// Gathers the accesses of one instruction, to give them to a history at once.
class Batch {
 public:
  explicit Batch(Worker& worker) : worker_(worker) {}

  void Add(BufferState& buffer, const AccessRecord& event, ByteRange bytes,
           uint16_t thread) {
    if (&buffer != buffer_ || !batch_.Takes(event, bytes)) Flush();
    buffer_ = &buffer;
    batch_.Add(event, bytes, thread);
  }

  void Flush() {
    if (batch_.empty()) return;
    buffer_->history.Record(batch_.event(), batch_.pattern(), nullptr,
                            {worker_.number, worker_.arena, worker_.conflicts,
                             /*asynchronous=*/true});
    batch_.Clear();
  }

 private:
  Worker& worker_;
  BufferState* buffer_ = nullptr;
  TransferBatch batch_;
};

}  // namespace

void GlobalTransfers::Clear() {
  reads_.clear();
  writes_.clear();
  private_sources_.clear();
}

void GlobalTransfers::Add(BufferState& buffer, const AsyncAccess& common,
                          ByteRange bytes, uint32_t thread, uint32_t group) {
  const bool writes = Writes(common.event.mode());
  Transfer& transfer = (writes ? writes_ : reads_).emplace_back();
  transfer.buffer = &buffer;
  transfer.access = common;
  transfer.access.bytes = {bytes.begin, bytes.end};
  transfer.access.thread = thread;
  transfer.access.group = group;
  if (writes) {
    transfer.handle = buffer.transfers.Add(transfer.access);
    return;
  }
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
