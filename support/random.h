// Random numbers that are the same on every host, and cheap to seed.

#ifndef MGPU_SUPPORT_RANDOM_H_
#define MGPU_SUPPORT_RANDOM_H_

#include <cstdint>

namespace mgpu {

// Scrambles `value`, one to one.
constexpr uint64_t Mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58'476D'1CE4'E5B9;
  value = (value ^ value >> 27) * 0x94D0'49BB'1331'11EB;
  return value ^ value >> 31;
}

// SplitMix64.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() { return Mix(state_ += 0x9E37'79B9'7F4A'7C15); }
  uint64_t Below(uint64_t limit) { return Next() % limit; }

 private:
  uint64_t state_;
};

}  // namespace mgpu

#endif  // MGPU_SUPPORT_RANDOM_H_
