#include "sim/kernel/lanes.h"

#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace mgpu::sim {
namespace {

// Bit i of the result is set if bit 2i or bit 2i + 1 is.
uint32_t FoldPairs(uint64_t bits) {
  bits = (bits | bits >> 1) & 0x5555'5555'5555'5555;
  bits = (bits | bits >> 1) & 0x3333'3333'3333'3333;
  bits = (bits | bits >> 2) & 0x0F0F'0F0F'0F0F'0F0F;
  bits = (bits | bits >> 4) & 0x00FF'00FF'00FF'00FF;
  bits = (bits | bits >> 8) & 0x0000'FFFF'0000'FFFF;
  return static_cast<uint32_t>(bits | bits >> 16);
}

}  // namespace

LaneMask LaneMask::First(uint32_t count) {
  LaneMask mask;
  for (uint32_t i = 0; i < count / 64; ++i) mask.words_[i] = ~uint64_t{0};
  if (count % 64 != 0) {
    mask.words_[count / 64] = (uint64_t{1} << count % 64) - 1;
  }
  return mask;
}

LaneMask LaneMask::OfLane(uint32_t lane) {
  LaneMask mask;
  mask.Add(lane);
  return mask;
}

uint32_t LaneMask::Count() const {
  uint32_t count = 0;
  // Without the processor's instruction, `popcount` is a call.
#pragma GCC unroll 16
  for (uint64_t word : words_) {
    if (word != 0) count += ~word == 0 ? 64 : std::popcount(word);
  }
  return count;
}

uint32_t LaneMask::Lowest() const {
  for (uint32_t i = 0; i < kWords; ++i) {
    if (words_[i] != 0) return i * 64 + std::countr_zero(words_[i]);
  }
  return kMaxLanes;
}

uint64_t LaneMask::Chunks() const {
  uint64_t idle = 0;
#ifdef __SSE2__
  const auto* vectors = reinterpret_cast<const __m128i*>(words_.data());
  const auto is_zero = [vectors](int i) {
    return _mm_cmpeq_epi16(_mm_loadu_si128(vectors + i), _mm_setzero_si128());
  };
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const uint64_t bits =
        _mm_movemask_epi8(_mm_packs_epi16(is_zero(2 * i), is_zero(2 * i + 1)));
    idle |= bits << 16 * i;
  }
#else
  for (uint32_t i = 0; i < kMaxChunks; ++i) {
    idle |= uint64_t{chunk(i) == 0} << i;
  }
#endif
  return ~idle;
}

uint32_t WaveWidth::WavesIn(const LaneMask& mask) const {
  const uint32_t pairs = FoldPairs(mask.Chunks());
  return is_wide() ? FoldPairs(pairs) : pairs;
}

}  // namespace mgpu::sim
