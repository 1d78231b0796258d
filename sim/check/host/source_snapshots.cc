#include "sim/check/host/source_snapshots.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "runtime/report/output.h"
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
  if (total_bytes_ + addresses.size() > kMostBytes) {
    NoteUnchecked(
        "uninstrumented writes to the sources of some copies, because more "
        "than 1 GiB of them are in flight");
    return;
  }
  const std::byte* const contents = Contents(source.buffer.get(), addresses);
  if (contents == nullptr) return;
  const Key key{copy->id, ++watches_};
  const Index::Handle handle = by_address_.Insert(addresses, copy->stream, key);
  // The host cannot wait for this copy without waiting for an earlier one of
  // its stream, so one snapshot serves for both.
  for (const Key& earlier : by_address_.EarlierAlike(handle, 1)) {
    const Snapshot& old = snapshots_.at(earlier);
    if (old.addresses != addresses || old.offsets != source[Use::kRead])
      continue;
    if (old.copy->has_started) Compare(earlier);
    if (!snapshots_.contains(earlier)) continue;
    if (old.copy->has_started || Changes(old).empty()) Drop(earlier);
  }
  snapshots_[key] = {std::move(copy),
                     source.buffer,
                     source[Use::kRead],
                     addresses,
                     {contents, contents + addresses.size()},
                     handle};
  total_bytes_ += addresses.size();
}

void SourceSnapshots::BeforeRun(const order::TrackedOperation& tracked,
                                const Operation& operation) {
  if (snapshots_.empty()) return;
  for (const Key& key : SourcesOf(tracked.id)) {
    Snapshot& snapshot = snapshots_.at(key);
    if (tracked.clock.host_time() == tracked.queued_at) {
      Compare(key);
    } else if (const std::byte* const now =
                   Contents(snapshot.buffer.get(), snapshot.addresses)) {
      // A flag from the host has ordered its writes so far before the copy.
      std::memcpy(snapshot.bytes.data(), now, snapshot.bytes.size());
    }
  }
  // Its writes are about to overwrite the evidence.
  for (const StridedAccess& access : operation.accesses) {
    if (access.reads()) continue;
    const MemoryRange last = access.Row(access.rows - 1);
    for (const Key& key :
         Overlapping({access.first_row.address, last.address + last.size})) {
      if (snapshots_.at(key).copy->has_started) Compare(key);
    }
  }
}

void SourceSnapshots::AfterWrites(const BufferFootprint& footprint) {
  if (snapshots_.empty()) return;
  const uint64_t base = BaseOf(footprint.buffer.get());
  for (const Use use : {Use::kWritten, Use::kAtomicWritten}) {
    const ByteSet& written = footprint[use];
    if (written.empty()) continue;
    for (const Key& key : Overlapping(written, base)) {
      Snapshot& snapshot = snapshots_.at(key);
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

void SourceSnapshots::AfterFinish(const order::TrackedOperation& tracked) {
  for (const Key& key : SourcesOf(tracked.id)) {
    finished_.emplace(tracked.clock.epoch(), key);
  }
}

void SourceSnapshots::DropAwaited(order::Epoch last, bool compare) {
  auto next = finished_.lower_bound({{last.chain, 0}, {}});
  while (next != finished_.end() && next->first <= last) {
    const Key key = (next++)->second;
    if (compare) Compare(key);
    Drop(key);
  }
}

void SourceSnapshots::DropOverlapping(ByteRange addresses) {
  for (const Key& key : Overlapping(addresses)) Drop(key);
}

std::vector<SourceSnapshots::Key> SourceSnapshots::SourcesOf(
    OperationId operation) const {
  std::vector<Key> found;
  for (auto next = snapshots_.lower_bound({operation, 0});
       next != snapshots_.end() && next->first.first == operation; ++next) {
    found.push_back(next->first);
  }
  return found;
}

std::vector<SourceSnapshots::Key> SourceSnapshots::Overlapping(
    ByteRange addresses) const {
  std::vector<Key> found;
  by_address_.ForEachOverlap(addresses, [&](Key key) {
    found.push_back(key);
    return true;
  });
  return found;
}

// All that have some of `offsets`, and perhaps others within their hull.
std::vector<SourceSnapshots::Key> SourceSnapshots::Overlapping(
    const ByteSet& offsets, uint64_t base) const {
  const ByteRange hull = Shifted(offsets.Hull(), base);
  if (by_address_.IsNearAtMost(hull, offsets.runs().size())) {
    return Overlapping(hull);
  }
  std::set<Key> found;
  for (const ByteSet::Run& run : offsets.runs()) {
    const ByteRange lines{run.begin * kLineBytes, run.end * kLineBytes};
    for (const Key& key : Overlapping(Shifted(lines, base))) {
      if (snapshots_.at(key).addresses.Overlaps(hull)) found.insert(key);
    }
  }
  return {found.begin(), found.end()};
}

// As offsets in the buffer. A source that was unmapped has changed throughout.
ByteSet SourceSnapshots::Changes(const Snapshot& snapshot) {
  const ByteRange addresses = snapshot.addresses;
  const uint64_t base = BaseOf(snapshot.buffer.get());
  const ByteRange offsets = Shifted(addresses, -base);
  const std::byte* const now = Contents(snapshot.buffer.get(), addresses);
  if (now == nullptr) return snapshot.offsets;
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
  return changes.Intersection(snapshot.offsets);
}

// Drops the snapshot if it has a race to report.
void SourceSnapshots::Compare(Key key) {
  const Snapshot& snapshot = snapshots_.at(key);
  BufferFootprint changed{.buffer = snapshot.buffer};
  changed[Use::kWritten] = Changes(snapshot);
  if (changed[Use::kWritten].empty()) return;
  order_.ReportChangedSource(snapshot.copy, changed);
  Drop(key);
}

void SourceSnapshots::Drop(Key key) {
  const auto entry = snapshots_.extract(key);
  if (entry.empty()) return;
  const Snapshot& snapshot = entry.mapped();
  by_address_.Erase(snapshot.handle);
  finished_.erase({snapshot.copy->clock.epoch(), key});
  total_bytes_ -= snapshot.bytes.size();
}

}  // namespace mgpu::sim::host
