#include "sim/check/shadow/byte_set.h"

#include <gtest/gtest.h>

#include <bitset>
#include <optional>
#include <random>

#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/byte_set_builder.h"

namespace mgpu::sim {
namespace {

constexpr uint64_t kSize = 3 * kPageBytes + 100;
using Bits = std::bitset<kSize>;

Bits BitsOf(ByteRange range) {
  return ~Bits() >> (kSize - range.size()) << range.begin;
}

Bits BitsOf(const ByteSet& set) {
  Bits bits;
  std::optional<uint64_t> end;
  set.ForEachRange([&](ByteRange range) {
    EXPECT_TRUE(!end || range.begin > *end) << "ranges touch";
    end = range.end;
    bits |= BitsOf(range);
  });
  return bits;
}

std::optional<ByteRange> FirstRangeIn(const Bits& bits) {
  if (bits.none()) return std::nullopt;
  ByteRange range;
  while (!bits[range.begin]) ++range.begin;
  for (range.end = range.begin; range.end < kSize && bits[range.end];) {
    ++range.end;
  }
  return range;
}

ByteRange RandomRange(std::mt19937& random) {
  const uint64_t begin = random() % kSize & (random() % 2 ? ~63 : ~0);
  const uint64_t longest = uint64_t{1} << random() % 15;
  return {begin, std::min(kSize, begin + random() % (longest + 1))};
}

void Scramble(std::mt19937& random, ByteSet& set, Bits& bits) {
  for (uint32_t steps = random() % 12; steps > 0; --steps) {
    const ByteRange range = RandomRange(random);
    if (random() % 3 == 0) {
      set.Remove(range);
      bits &= ~BitsOf(range);
    } else {
      set.Add(range);
      bits |= BitsOf(range);
    }
  }
}

TEST(ByteSet, AgreesWithABitset) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    ByteSet a;
    ByteSet b;
    Bits a_bits;
    Bits b_bits;
    Scramble(random, a, a_bits);
    Scramble(random, b, b_bits);
    ASSERT_EQ(BitsOf(a), a_bits);
    EXPECT_EQ(a.size(), a_bits.count());
    EXPECT_EQ(a.FirstRange(), FirstRangeIn(a_bits));
    EXPECT_EQ(a.Intersection(b).FirstRange(), FirstRangeIn(a_bits & b_bits));
    EXPECT_EQ(a.Intersects(b), (a_bits & b_bits).any());
    EXPECT_EQ(a.Contains(b), (b_bits & ~a_bits).none());
    EXPECT_EQ(BitsOf(a.Intersection(b)), a_bits & b_bits);
    for (int i = 0; i < 10; ++i) {
      const ByteRange range = RandomRange(random);
      EXPECT_EQ(a.Intersects(range), (a_bits & BitsOf(range)).any());
      EXPECT_EQ(a.Contains(range.begin), a_bits[range.begin]);
    }
    ByteSet either = a;
    either.Add(b);
    EXPECT_EQ(BitsOf(either), a_bits | b_bits);
    a.Remove(b);
    either.Remove(b);
    EXPECT_EQ(BitsOf(a), a_bits & ~b_bits);
    EXPECT_EQ(a, either);
  }
}

TEST(ByteSet, HugeRangesAndStridesTakeFewRuns) {
  const ByteRange huge{5, uint64_t{1} << 47};
  EXPECT_EQ(ByteSet(huge).runs().size(), 2);
  EXPECT_EQ(ByteSet(huge).Hull(), huge);

  ByteSet even;
  ByteSet odd;
  for (uint64_t at = 0; at < 4096; at += 8) {
    even.Add({at, at + 4});
    odd.Add({at + 4, at + 8});
  }
  EXPECT_EQ(even.runs().size(), 1);
  EXPECT_EQ(odd.Hull(), (ByteRange{4, 4096}));
  EXPECT_FALSE(even.Intersects(odd));
}

TEST(ByteSetBuilder, GivesWhatWasAddedSinceTheLastTake) {
  Arena arena;
  ByteSetBuilder builder(kSize);
  for (uint32_t round = 0; round < 300; ++round) {
    std::mt19937 random(round);
    ByteSet expected;
    for (uint32_t steps = random() % 8; steps > 0; --steps) {
      const ByteRange range = RandomRange(random);
      builder.Add(range, arena);
      expected.Add(range);
    }
    if (const ByteRange probe = RandomRange(random); !probe.empty()) {
      EXPECT_EQ(builder.Contains(probe, arena),
                expected.Contains(ByteSet(probe)));
    }
    ASSERT_EQ(builder.Take(expected.Hull()), expected) << round;
  }
  EXPECT_TRUE(builder.Take({0, kSize}).empty());
}

TEST(ByteSetBuilder, ServesABufferFarLargerThanMemory) {
  constexpr uint64_t kHuge = uint64_t{1} << 40;
  Arena arena;
  ByteSetBuilder builder(kHuge);
  builder.Add(/*line=*/0, /*mask=*/0b110, arena);
  builder.Add({kHuge - 1, kHuge}, arena);
  const ByteSet taken = builder.Take({0, kHuge});
  EXPECT_EQ(taken.size(), 3);
  EXPECT_EQ(taken.Hull(), (ByteRange{1, kHuge}));
}

}  // namespace
}  // namespace mgpu::sim
