// Which threads of a wave have met, and when.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_WAVE_MEETINGS_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_WAVE_MEETINGS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// For the waves of one block. A meeting of a whole wave sets one number.
class WaveMeetings {
 public:
  WaveMeetings(uint32_t threads, WaveWidth width)
      : threads_(threads), width_(width) {}

  void Clear();
  // In each wave, those of `lanes` meet.
  void Meet(const LaneMask& lanes, Time time);

  // The latest meeting of any threads, of part of a wave, and of all of `wave`.
  Time latest() const { return latest_; }
  Time latest_partial() const { return latest_partial_; }
  Time OfWhole(uint32_t wave) const { return whole_[wave]; }
  // The time below which `thread` knows `mate`; 0 if that is of another wave.
  Time MetAt(uint32_t thread, uint32_t mate) const;

 private:
  void MeetPart(uint32_t wave, uint64_t bits, Time time);

  const uint32_t threads_;
  const WaveWidth width_;
  Time latest_ = 0;
  Time latest_partial_ = 0;
  std::array<Time, kMaxWaves> whole_ = {};
  // A row for each thread: when it met each lane of its wave.
  std::vector<Time> partial_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_WAVE_MEETINGS_H_
