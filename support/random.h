// Random numbers that are the same on every host, and cheap to seed.

#ifndef MGPU_SUPPORT_RANDOM_H_
#define MGPU_SUPPORT_RANDOM_H_

#include <cstdint>
#include <string_view>

namespace mgpu {

// Scrambles `value`, one to one.
constexpr uint64_t Mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58'476D'1CE4'E5B9;
  value = (value ^ value >> 27) * 0x94D0'49BB'1331'11EB;
  return value ^ value >> 31;
}

// FNV-1a, for seeds and digests that are stored.
constexpr uint64_t HashBytes(std::string_view bytes) {
  uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100'0000'01B3;
  }
  return hash;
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
