#include "sim/check/shadow/initialized_bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "runtime/report/output.h"

namespace mgpu::sim {
namespace {

constexpr uint64_t kWordBytes = sizeof kFillWord;
// Filling takes memory, which a larger buffer may never need.
constexpr uint64_t kMaxWatchedBytes = 256 << 20;
constexpr uint64_t kEverything = UINT64_MAX;
// `calloc` may clear memory that it reuses, which touches every page.
constexpr size_t kLeastMapping = size_t{64} << 10;

size_t ShadowBytes(uint64_t size) {
  return (size / kLineBytes + 1) * sizeof(LineMask);
}

// They cost nothing until they are written.
void* AllocateZeros(size_t size) {
  if (size < kLeastMapping) return std::calloc(size, 1);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return data == MAP_FAILED ? nullptr : data;
}

bool StartsUninitialized(const Buffer& buffer) {
  return buffer.kind() == BufferKind::kDevice ||
         buffer.kind() == BufferKind::kDeviceHeap;
}

}  // namespace

InitializedBytes::InitializedBytes(const Buffer& buffer)
    : InitializedBytes(buffer.size(), !StartsUninitialized(buffer)) {}

InitializedBytes::InitializedBytes(uint64_t size, bool initialized)
    : size_(size),
      lines_(static_cast<LineMask*>(AllocateZeros(ShadowBytes(size_)))),
      prefix_(lines_ == nullptr ? kEverything
              : initialized     ? size
                                : 0) {
  if (lines_ == nullptr) {
    NoteUnchecked(
        "unwritten bytes of a buffer, since the host has no room to track "
        "them");
  }
}

InitializedBytes::~InitializedBytes() {
  if (ShadowBytes(size_) < kLeastMapping) {
    std::free(lines_);
  } else if (lines_ != nullptr) {
    munmap(lines_, ShadowBytes(size_));
  }
}

void InitializedBytes::WatchHost(const Buffer& buffer) {
  if (size_ > kMaxWatchedBytes) {
    return NoteUnchecked(
        "unwritten bytes of host-shared buffers that are larger than 256 MiB");
  }
  auto* const words = reinterpret_cast<uint32_t*>(buffer.bytes());
  std::fill_n(words, size_ / kWordBytes, kFillWord);
  watched_ = words;
  Unmark({0, size_});
}

LineMask InitializedBytes::LookAt(uint64_t line, LineMask missing) {
  LineMask written = 0;
  for (uint64_t at = 0; at < kLineBytes; at += kWordBytes) {
    const LineMask word = FirstBytes(kWordBytes) << at;
    if ((missing & word) != 0 &&
        __atomic_load_n(&watched_[(line * kLineBytes + at) / kWordBytes],
                        __ATOMIC_RELAXED) != kFillWord) {
      written |= word;
    }
  }
  MarkIn(line, written);
  return missing & ~written;
}

void InitializedBytes::Mark(ByteRange range) {
  if (range.empty()) return;
  if (range.begin <= prefix()) {
    prefix_ = std::max(prefix(), range.end);
  } else {
    ForEachLine(range,
                [&](uint64_t line, LineMask mask) { MarkIn(line, mask); });
  }
}

void InitializedBytes::CopyFrom(InitializedBytes& source, ByteRange range,
                                uint64_t offset) {
  const ByteSet missing = source.Missing(range);
  const uint64_t shift = offset - range.begin;  // May wrap.
  uint64_t next = offset;
  missing.ForEachRange([&](ByteRange gap) {
    Mark({next, gap.begin + shift});
    next = gap.end + shift;
    Unmark({gap.begin + shift, next});
  });
  Mark({next, range.end + shift});
}

ByteSet InitializedBytes::Missing(ByteRange range) {
  ByteSet missing;
  range.begin = std::max(range.begin, prefix());
  if (range.empty()) return missing;
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    missing.Append({line, line + 1, Check(line, mask)});
  });
  return missing;
}

void InitializedBytes::ExtendPrefix() {
  if (prefix() >= size_) return;
  const std::lock_guard lock(prefix_mutex_);
  const uint64_t known = prefix();
  if (known >= size_) return;
  uint64_t line = known / kLineBytes;
  LineMask missing = MissingIn(line, kWholeLine);
  while (missing == 0 && (line + 1) * kLineBytes < size_) {
    missing = MissingIn(++line, kWholeLine);
  }
  prefix_ = std::min(size_, line * kLineBytes + std::countr_zero(missing));
}

// Other threads see the same state throughout.
void InitializedBytes::LowerPrefix(uint64_t end) {
  const uint64_t known = prefix();
  if (end >= known) return;
  ForEachLine({end, known},
              [&](uint64_t line, LineMask mask) { Line(line) |= mask; });
  prefix_ = end;
}

void InitializedBytes::UnmarkIn(uint64_t line, LineMask mask) {
  if (mask == 0 || lines_ == nullptr) return;
  const std::lock_guard lock(prefix_mutex_);
  LowerPrefix(line * kLineBytes);
  Line(line) &= ~mask;
}

void InitializedBytes::Unmark(ByteRange range) {
  if (range.empty() || lines_ == nullptr) return;
  if (range.begin < prefix()) {
    LowerPrefix(range.end);
    prefix_ = range.begin;
  }
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    // Lines that are clear stay untouched, and so cost nothing.
    if (MissingIn(line, mask) != mask) Line(line) &= ~mask;
  });
}

}  // namespace mgpu::sim
