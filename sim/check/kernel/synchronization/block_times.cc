#include "sim/check/kernel/synchronization/block_times.h"

#include <algorithm>

namespace mgpu::sim::kernel {

template <typename Visit>
void BlockTimes::Zip(const BlockTimes& other, Visit visit) const {
  auto a = steps_.begin();
  auto b = other.steps_.begin();
  Time here = all_;
  Time there = other.all_;
  while (a != steps_.end() || b != other.steps_.end()) {
    const uint32_t next_a = a != steps_.end() ? a->first : UINT32_MAX;
    const uint32_t next_b = b != other.steps_.end() ? b->first : UINT32_MAX;
    if (next_a <= next_b) here = (a++)->time;
    if (next_b <= next_a) there = (b++)->time;
    visit(std::min(next_a, next_b), here, there);
  }
}

Time BlockTimes::Least(uint32_t first, uint32_t end) const {
  auto step = std::ranges::upper_bound(steps_, first, {}, &Step::first);
  if (step == steps_.begin()) return all_;
  Time least = step[-1].time;
  for (; step != steps_.end() && step->first < end; ++step) {
    least = std::min(least, step->time);
  }
  return least;
}

bool BlockTimes::Covers(const BlockTimes& other) const {
  if (other.all_ > all_) return false;
  bool covers = true;
  Zip(other, [&](uint32_t /*thread*/, Time here, Time there) {
    covers &= there <= here;
  });
  return covers;
}

BlockTimes BlockTimes::JoinedWith(const BlockTimes& other) const {
  BlockTimes joined(std::max(all_, other.all_));
  joined.steps_.reserve(steps_.size() + other.steps_.size());
  Zip(other, [&](uint32_t thread, Time here, Time there) {
    const Time time = std::max(here, there);
    if (time != joined.last()) joined.steps_.push_back({thread, time});
  });
  return joined;
}

void BlockTimes::Append(uint32_t first, uint32_t end, Time time) {
  if (time <= all_) return;
  if (steps_.empty()) {
    steps_ = {{first, time}, {end, all_}};
    return;
  }
  if (steps_.back().first == first) steps_.pop_back();
  if (time != last()) steps_.push_back({first, time});
  steps_.push_back({end, all_});
}

}  // namespace mgpu::sim::kernel
