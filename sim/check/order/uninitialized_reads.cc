#include "sim/check/order/uninitialized_reads.h"

#include <utility>

#include "sim/check/order/messages.h"
#include "sim/check/shadow/initialized_bytes.h"

namespace mgpu::sim::order {

// Buffers that have passed uninitialized bytes to each other: a set of a
// union-find forest.
struct UninitializedReads::CopyGroup {
  // Moves `group` on to the root of its tree.
  static CopyGroup& Root(std::shared_ptr<CopyGroup>& group) {
    while (group->parent) group = group->parent;
    return *group;
  }

  std::shared_ptr<CopyGroup> parent;
  uint64_t size = 1;
  bool had_race = false;
};

class UninitializedReads::Membership : public Attachment {
 public:
  explicit Membership(const Buffer& /*buffer*/) {}

  const std::shared_ptr<CopyGroup>& group() {
    CopyGroup::Root(group_);
    return group_;
  }

  void Unite(Membership& other) {
    std::shared_ptr<CopyGroup> larger = group();
    std::shared_ptr<CopyGroup> smaller = other.group();
    if (larger == smaller) return;
    if (larger->size < smaller->size) std::swap(larger, smaller);
    larger->size += smaller->size;
    larger->had_race |= smaller->had_race;
    smaller->parent = std::move(larger);
  }

 private:
  std::shared_ptr<CopyGroup> group_ = std::make_shared<CopyGroup>();
};

namespace {

bool IsOnDevice(const MemoryRange& range) {
  return range.buffer != nullptr && !range.buffer->host_visible();
}

InitializedBytes& StateOf(const MemoryRange& range) {
  return range.buffer->Attached<InitializedBytes>();
}

}  // namespace

void UninitializedReads::Apply(const Operation& operation,
                               Footprint& footprint) {
  using Mode = StridedAccess::Mode;
  for (size_t i = 0; i < operation.accesses.size(); ++i) {
    const StridedAccess& access = operation.accesses[i];
    if (access.mode == Mode::kFree || !IsOnDevice(access.first_row)) continue;
    const Buffer& buffer = *access.first_row.buffer;
    // A copy on the device takes the bytes' state along, and reports nothing.
    const StridedAccess* const copied_to =
        access.mode == Mode::kCopyFrom &&
                IsOnDevice(operation.accesses.at(i + 1).first_row)
            ? &operation.accesses[++i]
            : nullptr;
    InitializedBytes& state = StateOf(access.first_row);
    ByteSet missing;
    for (uint64_t row = 0; row < access.rows; ++row) {
      const ByteRange offsets = OffsetsOf(access.Row(row));
      if (access.mode == Mode::kWrite) {
        state.Mark(offsets);
      } else if (copied_to == nullptr) {
        missing.Add(state.Missing(offsets));
      } else if (const MemoryRange to = copied_to->Row(row);
                 state.Missing(offsets).empty()) {
        StateOf(to).Mark(OffsetsOf(to));
      } else {
        StateOf(to).CopyFrom(state, offsets, OffsetsOf(to).begin);
        to.buffer->Attached<Membership>().Unite(buffer.Attached<Membership>());
      }
    }
    if (missing.empty()) continue;
    footprint.push_back({.buffer = buffer.shared_from_this()});
    footprint.back()[Use::kUninitializedRead] = std::move(missing);
  }
}

void UninitializedReads::NoteRace(const Buffer& buffer) {
  buffer.Attached<Membership>().group()->had_race = true;
}

void UninitializedReads::Hold(
    const std::shared_ptr<const BufferAccess>& access) {
  const TrackedOperation& operation = *access->operation;
  const Buffer& buffer = *access->buffer();
  const auto [read, is_new] = reads_.try_emplace(
      {operation.call.return_address, operation.Describe(), buffer.number()},
      Read{access, buffer.Attached<Membership>().group()});
  if (is_new) by_epoch_.emplace(access->epoch, read);
  if (std::exchange(read->second.last_operation, operation.id) !=
      operation.id) {
    ++read->second.count;
  }
}

void UninitializedReads::Judge(Epoch last) {
  auto next = by_epoch_.lower_bound({last.chain, 0});
  while (next != by_epoch_.end() && next->first <= last) {
    Judge(next->second);
    next = by_epoch_.erase(next);
  }
}

void UninitializedReads::JudgeAll() {
  for (const auto& [epoch, read] : std::exchange(by_epoch_, {})) Judge(read);
}

void UninitializedReads::Judge(Reads::iterator read) {
  Read held = std::move(reads_.extract(read).mapped());
  if (CopyGroup::Root(held.group).had_race) return;
  Finding finding =
      UninitializedReadFinding({held.access, Use::kUninitializedRead});
  finding.count = held.count;
  findings_.Report(finding);
}

}  // namespace mgpu::sim::order
