#include "sim/check/kernel/history/atomic_log.h"

#include <algorithm>

namespace mgpu::sim::kernel {

bool AtomicLog::Add(const AccessRecord& event, const Pattern& pattern,
                    size_t capacity, Arena& arena) {
  const Manner manner = event.manner();
  if (manner.role == Manner::Role::kVolatileData) return false;
  const std::lock_guard lock(mutex_);
  const bool reads = event.observes() || event.mode() == Mode::kAtomicRead;
  // Whole words, since an atomic may observe the rest of its word.
  const ByteRange hull =
      hull_.Hull({pattern.hull.begin / 4 * 4, (pattern.hull.end + 3) / 4 * 4});
  if ((hull_.empty() && !reads) || hull.Overlaps(ceded()) ||
      !manner.IsAtomicWith({.size = size_}, Reach::kDevice) ||
      !log_.Append(event, pattern, capacity, arena)) {
    return false;
  }
  hull_ = hull;
  size_ = std::max(size_, manner.size);
  return true;
}

void AtomicLog::Cede(ByteRange bytes,
                     const std::function<void(const AccessLog&)>& move) {
  if (bytes.empty()) return;
  const std::lock_guard lock(mutex_);
  ByteRange ceded = this->ceded().Hull(bytes);
  if (ceded.Overlaps(hull_)) {
    move(log_);
    hull_ = {};
  }
  // With all that lies beyond them, so that few accesses come here.
  if (hull_.end <= ceded.begin) ceded.end = UINT64_MAX;
  if (hull_.empty() || ceded.end <= hull_.begin) ceded.begin = 0;
  ceded_begin_ = ceded.begin;
  ceded_end_ = ceded.end;
}

}  // namespace mgpu::sim::kernel
