#include "sim/check/host/source_snapshots.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/probe.h"

namespace mgpu::sim::host {
namespace {

uint64_t BaseOf(const Buffer* buffer) {
  return buffer == nullptr ? 0 : buffer->address();
}

ByteRange Shifted(ByteRange range, uint64_t distance) {
  return {range.begin + distance, range.end + distance};
}

// Host-shared memory is read through the view that is never protected.
const std::byte* At(const Buffer* buffer, uint64_t address) {
  return buffer != nullptr && buffer->kind() == BufferKind::kHostShared
             ? buffer->bytes() + (address - buffer->address())
             : reinterpret_cast<const std::byte*>(address);
}

// Null if the program no longer has that memory.
const std::byte* Contents(const Buffer* buffer, ByteRange addresses) {
  const std::byte* const bytes = At(buffer, addresses.begin);
  return ReadableBytes(bytes, addresses.size()) == addresses.size() ? bytes
                                                                    : nullptr;
}

}  // namespace

void SourceSnapshots::Watch(std::shared_ptr<const order::TrackedOperation> copy,
                            const BufferFootprint& source) {
  const ByteRange addresses =
      Shifted(source[Use::kRead].Hull(), BaseOf(source.buffer.get()));
  if (total_bytes_ + addresses.size() > kMostBytes) return;
  const std::byte* const contents = Contents(source.buffer.get(), addresses);
  if (contents == nullptr) return;
  const OperationId id = copy->id;
  const Index::Handle handle = by_address_.Insert(addresses, copy->stream, id);
  // The host cannot wait for this copy without waiting for an earlier one of
  // its stream, so one snapshot serves for both.
  for (const OperationId earlier : by_address_.EarlierAlike(handle, 1)) {
    const Snapshot& old = snapshots_.at(earlier);
    if (old.addresses != addresses) continue;
    if (old.copy->has_started) Compare(earlier);
    if (!snapshots_.contains(earlier)) continue;
    if (old.copy->has_started || Changes(old).empty()) Drop(earlier);
  }
  snapshots_[id] = {std::move(copy),
                    source.buffer,
                    addresses,
                    {contents, contents + addresses.size()},
                    handle};
  total_bytes_ += addresses.size();
}

void SourceSnapshots::BeforeRun(const order::TrackedOperation& operation,
                                const OperationInfo& info) {
  if (snapshots_.empty()) return;
  if (const auto own = snapshots_.find(operation.id); own != snapshots_.end()) {
    Snapshot& snapshot = own->second;
    if (operation.clock.host_time() == operation.queued_at) {
      Compare(operation.id);
    } else if (const std::byte* const now =
                   Contents(snapshot.buffer.get(), snapshot.addresses)) {
      // A flag from the host has ordered its writes so far before the copy.
      std::memcpy(snapshot.bytes.data(), now, snapshot.bytes.size());
    }
  }
  if (!info.written) return;
  // It is about to overwrite the evidence.
  const uint64_t address = info.written->address;
  for (const OperationId id :
       Overlapping({address, address + info.written->size})) {
    if (snapshots_.at(id).copy->has_started) Compare(id);
  }
}

void SourceSnapshots::AfterWrites(const BufferFootprint& footprint) {
  if (snapshots_.empty()) return;
  const uint64_t base = BaseOf(footprint.buffer.get());
  for (const Use use : {Use::kWritten, Use::kAtomicWritten}) {
    const ByteSet& written = footprint[use];
    if (written.empty()) continue;
    for (const OperationId id : Overlapping(Shifted(written.Hull(), base))) {
      Snapshot& snapshot = snapshots_.at(id);
      const ByteRange watched{std::max(snapshot.addresses.begin, base) - base,
                              snapshot.addresses.end - base};
      written.Intersection(ByteSet(watched)).ForEachRange([&](ByteRange range) {
        const uint64_t address = base + range.begin;
        std::memcpy(&snapshot.bytes[address - snapshot.addresses.begin],
                    At(footprint.buffer.get(), address), range.size());
      });
    }
  }
}

void SourceSnapshots::AfterFinish(const order::TrackedOperation& operation) {
  if (snapshots_.contains(operation.id)) {
    finished_[operation.clock.epoch()] = operation.id;
  }
}

void SourceSnapshots::DropAwaited(order::Epoch last, bool compare) {
  auto next = finished_.lower_bound({last.chain, 0});
  while (next != finished_.end() && next->first <= last) {
    const OperationId id = (next++)->second;
    if (compare) Compare(id);
    Drop(id);
  }
}

void SourceSnapshots::DropOverlapping(ByteRange addresses) {
  for (const OperationId id : Overlapping(addresses)) Drop(id);
}

std::vector<OperationId> SourceSnapshots::Overlapping(
    ByteRange addresses) const {
  std::vector<OperationId> found;
  by_address_.ForEachOverlap(addresses, [&](OperationId id) {
    found.push_back(id);
    return true;
  });
  return found;
}

// As offsets in the buffer. A source that was unmapped has changed throughout.
ByteSet SourceSnapshots::Changes(const Snapshot& snapshot) {
  const ByteRange addresses = snapshot.addresses;
  const uint64_t base = BaseOf(snapshot.buffer.get());
  const ByteRange offsets = Shifted(addresses, -base);
  const std::byte* const now = Contents(snapshot.buffer.get(), addresses);
  if (now == nullptr) return ByteSet(offsets);
  ByteSet changes;
  if (std::memcmp(now, snapshot.bytes.data(), addresses.size()) == 0) {
    return changes;
  }
  ForEachLine(offsets, [&](uint64_t line, LineMask mask) {
    for (uint64_t bit = 0; bit < kLineBytes; ++bit) {
      const uint64_t index = line * kLineBytes + bit - offsets.begin;
      if ((mask >> bit & 1) != 0 && now[index] == snapshot.bytes[index]) {
        mask &= ~(LineMask{1} << bit);
      }
    }
    changes.Append({line, line + 1, mask});
  });
  return changes;
}

// Drops the snapshot if it has a race to report.
void SourceSnapshots::Compare(OperationId copy) {
  const Snapshot& snapshot = snapshots_.at(copy);
  BufferFootprint changed{.buffer = snapshot.buffer};
  changed[Use::kWritten] = Changes(snapshot);
  if (changed[Use::kWritten].empty()) return;
  order_.ReportChangedSource(snapshot.copy, changed);
  Drop(copy);
}

void SourceSnapshots::Drop(OperationId copy) {
  const auto entry = snapshots_.extract(copy);
  if (entry.empty()) return;
  const Snapshot& snapshot = entry.mapped();
  by_address_.Erase(snapshot.handle);
  finished_.erase(snapshot.copy->clock.epoch());
  total_bytes_ -= snapshot.bytes.size();
}

}  // namespace mgpu::sim::host
