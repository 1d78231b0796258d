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

  void Add(BufferState& buffer, const AccessRecord& event,
           const AsyncAccess& transfer, const ThreadOrder* engine) {
    if (&buffer != buffer_ || !batch_.Takes(event, transfer)) Flush();
    buffer_ = &buffer;
    batch_.Add(event, transfer, engine);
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
  SplitRuns(reads_, [](const Transfer& run) { return run.threads > 1; });
  for (Transfer& read : reads_) {
    if (!read.handle) read.handle = read.buffer->transfers.Add(read);
  }
}

void GlobalTransfers::ForEachRead(
    const std::function<void(AsyncAccess&)>& visit) {
  for (Transfer& read : reads_) visit(read);
}

bool GlobalTransfers::End(std::vector<Transfer>& transfers, const Ended& ended,
                          Time now, const ThreadOrder* engine) {
  Batch batch(*worker_);
  std::vector<Transfer> listed;
  const auto count = std::erase_if(transfers, [&](const Transfer& transfer) {
    if (!ended(transfer)) return false;
    AccessRecord event = transfer.event;
    event.time = now;
    if (engine != nullptr) event.block = engine->block();
    batch.Add(*transfer.buffer, event, transfer, engine);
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
