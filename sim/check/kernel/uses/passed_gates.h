// The lanes of one block that have passed each gate of a `UseGraph`.

#ifndef MGPU_SIM_CHECK_KERNEL_USES_PASSED_GATES_H_
#define MGPU_SIM_CHECK_KERNEL_USES_PASSED_GATES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

class PassedGates {
 public:
  PassedGates(uint32_t gates, uint32_t threads)
      : width_((threads + 63) / 64), words_(size_t{gates} * width_) {}

  void Clear() { std::ranges::fill(words_, 0); }

  // As `BlockObserver::OnGate` describes it.
  void Pass(uint32_t gate, const LaneMask& lanes, const LaneMask* condition) {
    const uint32_t width = width_;
    uint64_t* const words = &words_[size_t{gate} * width];
    if (condition == nullptr) {
      for (uint32_t i = 0; i < width; ++i) words[i] |= lanes.word(i);
      return;
    }
    for (uint32_t i = 0; i < width; ++i) {
      words[i] |= lanes.word(i) & condition->word(i);
      words[width + i] |= lanes.word(i) & ~condition->word(i);
    }
  }

  // Moves the lanes of these gates to `other`, which keeps its own too.
  void MoveTo(PassedGates& other, std::span<const uint32_t> gates) {
    for (uint32_t gate : gates) {
      const size_t first = size_t{gate} * width_;
      for (size_t i = first; i < first + width_; ++i) {
        other.words_[i] |= std::exchange(words_[i], 0);
      }
    }
  }

  std::vector<LaneMask> Masks() const {
    std::vector<LaneMask> masks(words_.size() / width_);
    for (size_t i = 0; i < words_.size(); ++i) {
      masks[i / width_].set_word(i % width_, words_[i]);
    }
    return masks;
  }

  size_t bytes() const { return words_.size() * sizeof(uint64_t); }
  auto operator<=>(const PassedGates&) const = default;

 private:
  uint32_t width_;  // In words.
  std::vector<uint64_t> words_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_USES_PASSED_GATES_H_
