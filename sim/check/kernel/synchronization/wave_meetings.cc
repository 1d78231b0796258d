#include "sim/check/kernel/synchronization/wave_meetings.h"

#include <algorithm>
#include <utility>

namespace mgpu::sim::kernel {

void WaveMeetings::Clear() {
  if (std::exchange(latest_, 0) != 0) whole_ = {};
  latest_partial_ = 0;
}

void WaveMeetings::Meet(const LaneMask& lanes, Time time) {
  latest_ = time;
  for (uint32_t wave = 0; wave < width_.Count(threads_); ++wave) {
    const uint64_t bits = width_.Get(lanes, wave);
    if (bits == 0) continue;
    const uint32_t size =
        std::min(width_.lanes(), threads_ - width_.FirstLane(wave));
    if (bits == ~uint64_t{0} >> (64 - size)) {
      whole_[wave] = time;
    } else {
      MeetPart(wave, bits, time);
    }
  }
}

Time WaveMeetings::MetAt(uint32_t thread, uint32_t mate) const {
  if (thread >= threads_ || width_.WaveOf(thread) != width_.WaveOf(mate)) {
    return 0;
  }
  const Time whole = whole_[width_.WaveOf(thread)];
  if (latest_partial_ == 0) return whole;
  return std::max(whole,
                  partial_[thread * width_.lanes() + width_.IndexOf(mate)]);
}

void WaveMeetings::MeetPart(uint32_t wave, uint64_t bits, Time time) {
  const uint32_t lanes = width_.lanes();
  if (std::exchange(latest_partial_, time) == 0) {
    partial_.assign(threads_ * lanes, 0);
  }
  Time* const rows = &partial_[width_.FirstLane(wave) * lanes];
  std::array<Time, kMaxWaveLanes> pooled = {};
  Time pooled_at = 0;
  for (uint32_t lane : SetBits(bits)) {
    const Time* const row = rows + lane * lanes;
    // Lanes whose last meeting was the same have the same row.
    if (std::exchange(pooled_at, row[lane]) == row[lane] &&
        time != UINT32_MAX) {
      continue;
    }
    for (uint32_t mate = 0; mate < lanes; ++mate) {
      pooled[mate] = std::max(pooled[mate], row[mate]);
    }
  }
  for (uint32_t lane : SetBits(bits)) pooled[lane] = time;
  for (uint32_t lane : SetBits(bits)) {
    std::copy_n(pooled.begin(), lanes, rows + lane * lanes);
  }
}

}  // namespace mgpu::sim::kernel
