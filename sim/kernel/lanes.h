// The threads of a block, seen as the lanes of one wide machine.
//
// A thread's lane is its linear index in the block, with x varying fastest. A
// wave is 32 or 64 lanes, as the chip has it. A chunk is 16, the unit in which
// idle lanes are skipped.

#ifndef MGPU_SIM_KERNEL_LANES_H_
#define MGPU_SIM_KERNEL_LANES_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace mgpu::sim {

inline constexpr uint32_t kMaxLanes = 1024;
inline constexpr uint32_t kMaxWaveLanes = 64;
inline constexpr uint32_t kMaxWaves = 32;
inline constexpr uint32_t kChunkLanes = 16;
inline constexpr uint32_t kMaxChunks = kMaxLanes / kChunkLanes;
inline constexpr uint32_t kWholeChunk = 0xFFFF;

// The positions of a word's set bits, lowest first:
//   for (uint32_t lane : SetBits(mask)) ...
class SetBits {
 public:
  explicit SetBits(uint64_t bits) : bits_(bits) {}

  SetBits begin() const { return *this; }
  static SetBits end() { return SetBits(0); }
  uint32_t operator*() const { return std::countr_zero(bits_); }
  void operator++() { bits_ &= bits_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  uint64_t bits_;
};

// A set of a block's lanes.
class LaneMask {
 public:
  static constexpr uint32_t kWords = kMaxLanes / 64;

  // Lanes [0, count).
  static LaneMask First(uint32_t count);
  static LaneMask OfLane(uint32_t lane);

  bool Has(uint32_t lane) const {
    return (words_[lane / 64] >> lane % 64 & 1) != 0;
  }
  void Add(uint32_t lane) { words_[lane / 64] |= uint64_t{1} << lane % 64; }

  uint64_t word(uint32_t index) const { return words_[index]; }
  uint32_t chunk(uint32_t index) const { return Get<uint16_t>(index); }
  void set_word(uint32_t index, uint64_t bits) { words_[index] = bits; }
  void set_chunk(uint32_t index, uint32_t bits) { Set<uint16_t>(index, bits); }

  bool empty() const {
    uint64_t any = 0;
    for (uint64_t word : words_) any |= word;
    return any == 0;
  }
  uint32_t Count() const;
  // The lowest lane, or kMaxLanes if there is none.
  uint32_t Lowest() const;
  // One bit for each chunk that has a lane in the set.
  uint64_t Chunks() const;

  // Calls `visit(lane)` for each lane, lowest first.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t i = 0; i < kWords; ++i) {
      for (uint32_t bit : SetBits(words_[i])) visit(i * 64 + bit);
    }
  }

  LaneMask& operator|=(const LaneMask& other) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kParts; ++i) {
      Set<Part>(i, Get<Part>(i) | other.Get<Part>(i));
    }
    return *this;
  }
  LaneMask& operator&=(const LaneMask& other) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kParts; ++i) {
      Set<Part>(i, Get<Part>(i) & other.Get<Part>(i));
    }
    return *this;
  }
  LaneMask& operator-=(const LaneMask& other) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kParts; ++i) {
      Set<Part>(i, Get<Part>(i) & ~other.Get<Part>(i));
    }
    return *this;
  }
  friend LaneMask operator|(LaneMask a, const LaneMask& b) { return a |= b; }
  friend LaneMask operator&(LaneMask a, const LaneMask& b) { return a &= b; }
  friend LaneMask operator-(LaneMask a, const LaneMask& b) { return a -= b; }
  bool operator==(const LaneMask& other) const {
    uint64_t any = 0;
    for (uint32_t i = 0; i < kWords; ++i) any |= words_[i] ^ other.words_[i];
    return any == 0;
  }

 private:
  friend class WaveWidth;

  static_assert(std::endian::native == std::endian::little);

  // The vector that every processor has.
  using Part = uint64_t __attribute__((vector_size(16)));
  static constexpr uint32_t kParts = kMaxLanes / 8 / sizeof(Part);

  template <typename T>
  T Get(size_t index) const {
    T bits;
    std::memcpy(&bits, reinterpret_cast<const char*>(this) + index * sizeof(T),
                sizeof(T));
    return bits;
  }
  template <typename T>
  void Set(size_t index, T bits) {
    std::memcpy(reinterpret_cast<char*>(this) + index * sizeof(T), &bits,
                sizeof(T));
  }

  std::array<uint64_t, kWords> words_ = {};
};

// How a block's lanes divide into waves. A set of one wave's lanes is a word,
// in which bit 0 is the wave's first lane.
class WaveWidth {
 public:
  // `lanes` is 32 or 64.
  constexpr explicit WaveWidth(uint32_t lanes)
      : shift_(std::countr_zero(lanes)) {}

  uint32_t lanes() const { return 1U << shift_; }
  uint64_t whole() const { return ~uint64_t{0} >> (64 - lanes()); }
  uint32_t WaveOf(uint32_t lane) const { return lane >> shift_; }
  uint32_t IndexOf(uint32_t lane) const { return lane & (lanes() - 1); }
  uint32_t FirstLane(uint32_t wave) const { return wave << shift_; }
  // How many waves so many threads take.
  uint32_t Count(uint32_t threads) const {
    return WaveOf(threads + lanes() - 1);
  }

  uint64_t Get(const LaneMask& mask, uint32_t wave) const {
    return is_wide() ? mask.word(wave) : mask.Get<uint32_t>(wave);
  }
  void Set(LaneMask& mask, uint32_t wave, uint64_t bits) const {
    is_wide() ? mask.set_word(wave, bits) : mask.Set<uint32_t>(wave, bits);
  }
  LaneMask Mask(uint32_t wave, uint64_t bits = ~uint64_t{0}) const {
    LaneMask mask;
    Set(mask, wave, bits);
    return mask;
  }
  // One bit for each wave that has a lane in `mask`.
  uint32_t WavesIn(const LaneMask& mask) const;

 private:
  bool is_wide() const { return lanes() == 64; }

  uint32_t shift_;
};

// A size or a position in three dimensions.
struct Index3 {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;

  uint64_t Volume() const { return uint64_t{x} * y * z; }
  // The position that has this linear index in a box of this size.
  Index3 Position(uint64_t linear) const {
    return {static_cast<uint32_t>(linear % x),
            static_cast<uint32_t>(linear / x % y),
            static_cast<uint32_t>(linear / x / y)};
  }
  uint64_t Linear(const Index3& position) const {
    return position.x + uint64_t{x} * (position.y + uint64_t{y} * position.z);
  }
  bool operator==(const Index3&) const = default;
};

// The value that `At` gives for each thread's index, modulo 2^64.
struct Affine {
  uint64_t base = 0;
  uint64_t x = 0;
  uint64_t y = 0;
  uint64_t z = 0;

  uint64_t At(const Index3& thread) const {
    return base + x * thread.x + y * thread.y + z * thread.z;
  }
  bool operator==(const Affine&) const = default;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_LANES_H_
