#include "sim/check/order/uninitialized_reads.h"

#include <algorithm>
#include <utility>
#include <vector>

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

  // How a kernel last stored undefined values in the buffer.
  std::vector<Note> stored;
  bool uneven = false;
  bool has_member = false;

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

auto KeyOf(const TrackedOperation& operation, const Buffer& buffer) {
  return std::tuple(operation.call.return_address, operation.Describe(),
                    buffer.number());
}

// Alignment leaves short holes in a struct, and so throughout an array of them.
class Holes {
 public:
  explicit Holes(const ByteSet& bytes) {
    bytes.ForEachRange([&](ByteRange hole) {
      ++count_;
      longest_ = std::max(longest_, hole.size());
    });
  }

  uint64_t count() const { return count_; }
  bool MayBePaddingIn(uint64_t size) const {
    return longest_ < std::min(size, kLargestAlignment);
  }
  bool RecurThroughout(uint64_t size) const {
    return size <= (count_ == 1 ? kLargestSingle : count_ * kLargestElement);
  }

 private:
  static constexpr uint64_t kLargestAlignment = 16;
  static constexpr uint64_t kLargestElement = 256;
  static constexpr uint64_t kLargestSingle = 64;

  uint64_t count_ = 0;
  uint64_t longest_ = 0;
};

// Those of `missing` in which a kernel stored an undefined value.
ByteSet CopiedOf(const Buffer& buffer, ByteSet missing) {
  auto* const copied = buffer.FindAttached<CopiedBytes>();
  if (copied == nullptr || missing.empty()) return {};
  missing.Remove(copied->Missing(missing.Hull()));
  return missing;
}

}  // namespace

void UninitializedReads::OnKernel(const TrackedOperation& kernel,
                                  const UnwrittenValues& values) {
  for (const UnwrittenValues::Used& used : values.used) {
    Hold(kernel, *used.buffer,
         UnwrittenUseFinding(kernel, *used.buffer, used.bytes, used.notes));
  }
  for (const UnwrittenValues::Copied& copied : values.copied) {
    const Buffer& buffer = *copied.buffer;
    auto& member = buffer.Attached<Membership>();
    member.stored = copied.notes;
    member.uneven = copied.uneven;
    member.has_member |= copied.has_member;
    if (copied.from) {
      auto& source = copied.from->Attached<Membership>();
      member.Unite(source);
      member.has_member |= source.has_member;
    }
    if (copied.raced) NoteRace(buffer);
    if (!buffer.host_visible()) continue;
    // The host has them already, and may overwrite them unseen.
    auto& state = buffer.Attached<InitializedBytes>();
    ByteSet missing;
    ForEachLine(copied.hull, [&](uint64_t line, LineMask mask) {
      missing.Append({line, line + 1, state.MissingIn(line, mask)});
    });
    missing = CopiedOf(buffer, std::move(missing));
    missing.ForEachRange([&](ByteRange range) { state.Mark(range); });
    if (auto finding = JudgeShape(kernel, buffer, missing, buffer.size())) {
      Hold(kernel, buffer, *std::move(finding));
    }
  }
}

std::optional<Finding> UninitializedReads::JudgeShape(
    const TrackedOperation& operation, const Buffer& buffer,
    const ByteSet& missing, uint64_t size) {
  // Where threads differed, the odd hole or two are no padding.
  constexpr uint64_t kLeastUnevenHoles = 3;
  const auto& member = buffer.Attached<Membership>();
  const ByteSet copied = CopiedOf(buffer, missing);
  if (!copied.empty()) {
    const Holes holes(copied);
    if (member.has_member || !holes.MayBePaddingIn(size) ||
        (member.uneven && (holes.count() < kLeastUnevenHoles ||
                           !holes.RecurThroughout(copied.Hull().size())))) {
      return UnwrittenResultFinding(operation, buffer, copied, member.stored);
    }
  }
  if (missing == copied) return std::nullopt;
  const Holes holes(missing);
  if (holes.MayBePaddingIn(size) && holes.RecurThroughout(size)) {
    return std::nullopt;
  }
  return UnwrittenResultFinding(operation, buffer, missing, {});
}

// The fill tells later whether the host has overwritten its copy.
void UninitializedReads::BeforeTransfer(const Operation& operation) {
  if (!sees_host_ || operation.accesses.size() != 2) return;
  const StridedAccess& source = operation.accesses.front();
  if (source.mode != StridedAccess::Mode::kCopyFrom || source.rows != 1 ||
      !IsOnDevice(source.first_row) ||
      IsOnDevice(operation.accesses.back().first_row)) {
    return;
  }
  filled_ = operation.id;
  std::byte* const bytes = source.first_row.buffer->bytes();
  StateOf(source.first_row)
      .Missing(OffsetsOf(source.first_row))
      .ForEachRange([&](ByteRange hole) {
        for (uint64_t at = hole.begin; at < hole.end; ++at) {
          bytes[at] = FillAt(at);
        }
      });
}

void UninitializedReads::OnDownload(const TrackedOperation& tracked,
                                    const Operation& operation,
                                    ByteSet missing) {
  const StridedAccess& source = operation.accesses.front();
  const Buffer& buffer = *source.first_row.buffer;
  std::optional<Finding> by_shape =
      JudgeShape(tracked, buffer, missing, source.rows * source.first_row.size);
  if (filled_ != operation.id) {
    if (by_shape) Hold(tracked, buffer, *std::move(by_shape));
    return;
  }
  auto& member = buffer.Attached<Membership>();
  const ByteSet copied = CopiedOf(buffer, missing);
  Finding if_read = UnwrittenHostReadFinding(
      tracked, buffer, missing,
      copied.empty() ? std::vector<Note>() : member.stored);
  const uint64_t address = operation.accesses.back().first_row.address;
  downloads_.Add({.addresses = {address, address + source.first_row.size},
                  .offset = OffsetsOf(source.first_row).begin,
                  .bytes = std::move(missing),
                  .if_read = std::move(if_read),
                  .by_shape = std::move(by_shape),
                  .report = [this, key = KeyOf(tracked, buffer),
                             id = tracked.id, epoch = tracked.clock.epoch(),
                             group = member.group()](Finding finding) mutable {
                    if (may_race_)
                      return Hold(key, epoch, {std::move(finding), group, id});
                    if (!CopyGroup::Root(group).had_race)
                      findings_.Report(finding);
                  }});
}

void UninitializedReads::OnHostAccess(const HostAccess& access, bool may_race) {
  may_race_ = may_race;
  downloads_.OnHostAccess(access);
  may_race_ = true;
}

void UninitializedReads::OnTransfer(const TrackedOperation& tracked,
                                    const Operation& operation) {
  using Mode = StridedAccess::Mode;
  for (size_t i = 0; i < operation.accesses.size(); ++i) {
    const StridedAccess& access = operation.accesses[i];
    if (access.mode == Mode::kFree || access.first_row.buffer == nullptr) {
      continue;
    }
    const Buffer& buffer = *access.first_row.buffer;
    // A copy to the device takes the bytes' state along, and reports nothing.
    const StridedAccess* const copied_to =
        access.mode == Mode::kCopyFrom &&
                IsOnDevice(operation.accesses.at(i + 1).first_row)
            ? &operation.accesses[++i]
            : nullptr;
    if (copied_to == nullptr && buffer.host_visible()) continue;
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
    if (access.mode == Mode::kCopyFrom) {
      OnDownload(tracked, operation, std::move(missing));
    } else {
      Hold(tracked, buffer, UnwrittenUseFinding(tracked, buffer, missing, {}));
    }
  }
}

void UninitializedReads::NoteRace(const Buffer& buffer) {
  buffer.Attached<Membership>().group()->had_race = true;
}

void UninitializedReads::Hold(const TrackedOperation& operation,
                              const Buffer& buffer, Finding finding) {
  Hold(KeyOf(operation, buffer), operation.clock.epoch(),
       {std::move(finding), buffer.Attached<Membership>().group(),
        operation.id});
}

void UninitializedReads::Hold(const Key& key, Epoch epoch, const Read& read) {
  const OperationId operation = read.last_operation;
  const auto [held, is_new] = reads_.try_emplace(key, read);
  if (is_new) by_epoch_.emplace(epoch, held);
  if (std::exchange(held->second.last_operation, operation) != operation) {
    ++held->second.finding.count;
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
  downloads_.OnExit();
  for (const auto& [epoch, read] : std::exchange(by_epoch_, {})) Judge(read);
}

void UninitializedReads::Judge(Reads::iterator read) {
  Read held = std::move(reads_.extract(read).mapped());
  if (!CopyGroup::Root(held.group).had_race) findings_.Report(held.finding);
}

}  // namespace mgpu::sim::order
