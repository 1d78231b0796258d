#include "sim/check/order/uninitialized_reads.h"

#include <utility>

#include "sim/check/order/messages.h"
#include "sim/check/shadow/initialized_bytes.h"

namespace mgpu::sim::order {

// Buffers that have passed uninitialized bytes to each other: a set of a
// union-find forest.
struct UninitializedReads::Family {
  // Moves `family` on to the root of its tree.
  static Family& Root(std::shared_ptr<Family>& family) {
    while (family->parent) family = family->parent;
    return *family;
  }

  std::shared_ptr<Family> parent;
  uint64_t size = 1;
  bool had_race = false;
};

class UninitializedReads::Kin : public Attachment {
 public:
  explicit Kin(const Buffer& /*buffer*/) {}

  const std::shared_ptr<Family>& family() {
    Family::Root(family_);
    return family_;
  }

  void Unite(Kin& other) {
    std::shared_ptr<Family> larger = family();
    std::shared_ptr<Family> smaller = other.family();
    if (larger == smaller) return;
    if (larger->size < smaller->size) std::swap(larger, smaller);
    larger->size += smaller->size;
    larger->had_race |= smaller->had_race;
    smaller->parent = std::move(larger);
  }

 private:
  std::shared_ptr<Family> family_ = std::make_shared<Family>();
};

namespace {

bool IsOnDevice(const MemoryRange& range) {
  return range.buffer != nullptr && !range.buffer->host_visible();
}

ByteRange Offsets(const MemoryRange& range) {
  const uint64_t offset = range.address - range.buffer->address();
  return {offset, offset + range.size};
}

InitializedBytes& StateOf(const MemoryRange& range) {
  return range.buffer->Attached<InitializedBytes>();
}

}  // namespace

std::optional<BufferFootprint> UninitializedReads::Carry(
    const OperationInfo& operation) {
  if (operation.kind == OperationInfo::Kind::kFree) return std::nullopt;
  const std::optional<MemoryRange>& from = operation.read;
  const MemoryRange& to = *operation.written;
  ByteSet missing;
  if (from && IsOnDevice(*from)) {
    missing = StateOf(*from).Missing(Offsets(*from));
  }
  if (!IsOnDevice(to)) {
    if (missing.empty()) return std::nullopt;
    BufferFootprint footprint{.buffer = from->buffer->shared_from_this()};
    footprint[Use::kUninitializedRead] = std::move(missing);
    return footprint;
  }
  if (missing.empty()) {
    StateOf(to).Mark(Offsets(to));
  } else {
    StateOf(to).CopyFrom(StateOf(*from), Offsets(*from), Offsets(to).begin);
    to.buffer->Attached<Kin>().Unite(from->buffer->Attached<Kin>());
  }
  return std::nullopt;
}

void UninitializedReads::NoteRace(const Buffer& buffer) {
  buffer.Attached<Kin>().family()->had_race = true;
}

void UninitializedReads::Hold(
    const std::shared_ptr<const BufferAccess>& access) {
  const TrackedOperation& operation = *access->operation;
  const Buffer& buffer = *access->buffer();
  const auto [read, is_new] = reads_.try_emplace(
      {operation.call.return_address, operation.description, buffer.number()},
      Read{access, buffer.Attached<Kin>().family()});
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
  if (Family::Root(held.family).had_race) return;
  Finding finding =
      UninitializedReadFinding({held.access, Use::kUninitializedRead});
  finding.count = held.count;
  findings_.Report(finding);
}

}  // namespace mgpu::sim::order
