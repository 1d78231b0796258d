#include "sim/check/kernel/external_order.h"

#include <algorithm>
#include <cstring>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint64_t kWordBytes = 4;
constexpr uint64_t kMostMirroredBytes = 4 << 20;

// The host and other workers may be writing `from`, with plain stores too.
[[gnu::no_sanitize("thread")]] void Peek(std::byte* to, const std::byte* from,
                                         uint64_t size) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;
  uint64_t at = 0;
  for (; size - at >= sizeof(Word); at += sizeof(Word)) {
    *reinterpret_cast<Word*>(to + at) =
        *reinterpret_cast<const volatile Word*>(from + at);
  }
  for (; at < size; ++at)
    to[at] = static_cast<const volatile std::byte*>(from)[at];
}

// Brings `mirror` up to date. Returns false if the access may have met bytes
// that are not the launch's own, or it is not known what it wrote.
bool Follow(const Access& access, const PatternBuilder& patterns,
            std::vector<std::byte>& mirror) {
  bool own = true;
  if (access.steps != nullptr) {
    for (const auto& [offset, size, found, left] : *access.steps) {
      own &= std::memcmp(&mirror[offset], &found, size) == 0;
      std::memcpy(&mirror[offset], &left, size);
    }
  } else if (access.site->kind == AccessKind::kLoad) {
    const uint64_t size = access.site->sees_word ? kWordBytes : access.size;
    std::vector<std::byte> found(size);
    access.lanes->ForEach([&](uint32_t lane) {
      uint64_t offset = patterns.OffsetOf(access, lane);
      if (access.site->sees_word) {
        offset -= std::min(offset, (access.buffer->address() + offset) % size);
      }
      const uint64_t bytes = std::min(size, mirror.size() - offset);
      Peek(found.data(), access.memory + offset, bytes);
      own &= std::memcmp(&mirror[offset], found.data(), bytes) == 0;
    });
  } else if (access.values != nullptr) {
    access.lanes->ForEach([&](uint32_t lane) {
      access.values->Get(lane, &mirror[patterns.OffsetOf(access, lane)]);
    });
  } else {
    own = false;
  }
  return own;
}

}  // namespace

bool ExternalOrder::BeforeAtomic(const Buffer& buffer, bool writes) {
  const std::lock_guard lock(mutex_);
  Mirror& mirror = mirrors_[buffer.number()];
  if (!mirror.buffer) mirror.buffer = buffer.shared_from_this();
  if (writes && has_releases_ && !host_may_know_) {
    host_may_know_ = true;
    if (!overlaps_) MakeMirrors();
  }
  return !mirror.bytes.empty();
}

void ExternalOrder::AfterAccess(const Access& access,
                                const PatternBuilder& patterns) {
  if (!has_releases_) return;
  const std::lock_guard lock(mutex_);
  const auto found = mirrors_.find(access.buffer->number());
  if (found == mirrors_.end()) return;
  std::vector<std::byte>& bytes = found->second.bytes;
  if (!bytes.empty() && !Follow(access, patterns, bytes)) bytes.clear();
}

bool ExternalOrder::Reaches(const Buffer& buffer) {
  if (!has_releases_) return false;
  if (overlaps_) return true;
  if (!buffer.host_visible()) return false;
  const std::lock_guard lock(mutex_);
  return host_may_know_ && mirrors_.at(buffer.number()).bytes.empty();
}

void ExternalOrder::MakeMirrors() {
  uint64_t room = kMostMirroredBytes;
  for (auto& [number, mirror] : mirrors_) {
    const uint64_t size = mirror.buffer->size();
    if (size > room) {
      NoteUnchecked(
          "races in a kernel across its flags in host-visible memory, because "
          "their buffers have more than 4 MiB");
      continue;
    }
    room -= size;
    mirror.bytes.resize(size);
    Peek(mirror.bytes.data(), mirror.buffer->bytes(), size);
  }
}

}  // namespace mgpu::sim::kernel
