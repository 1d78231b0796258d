#include "sim/check/shadow/initialized_bytes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "sim/memory/buffer.h"

namespace mgpu::sim {
namespace {

Buffer MakeBuffer(BufferKind kind, uint64_t size) {
  return {{.kind = kind, .size = size}, 1, 0, nullptr};
}

TEST(InitializedBytes, OnlyDeviceAllocationsStartUninitialized) {
  for (BufferKind kind : {BufferKind::kDevice, BufferKind::kDeviceHeap}) {
    EXPECT_EQ(
        InitializedBytes(MakeBuffer(kind, 100)).Missing({3, 100}).FirstRange(),
        (ByteRange{3, 100}));
  }
  for (BufferKind kind : {BufferKind::kHostShared, BufferKind::kRegistered,
                          BufferKind::kModuleData}) {
    InitializedBytes bytes(MakeBuffer(kind, 100));
    EXPECT_TRUE(bytes.Missing({0, 100}).empty());
  }
}

TEST(InitializedBytes, AgreesWithAFlagForEachByte) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const uint64_t size = seed % 2 == 0 ? 256 : 1 + random() % 400;
    const Buffer buffer = MakeBuffer(BufferKind::kDevice, size);
    std::array states{InitializedBytes(buffer), InitializedBytes(buffer)};
    std::array flags{std::vector<char>(size), std::vector<char>(size)};
    for (int step = 0; step < 12; ++step) {
      const uint32_t to = random() % 2;
      const uint64_t count = 1 + random() % size;
      const auto place = [&] {
        return random() % 3 == 0 ? 0 : random() % (size - count + 1);
      };
      const uint64_t at = place();
      const uint32_t action = random() % 3;
      if (action == 0) {
        const uint32_t from = random() % 2;
        const uint64_t source = place();
        states[to].CopyFrom(states[from], {source, source + count}, at);
        const std::vector<char> old = flags[from];
        std::copy_n(&old[source], count, &flags[to][at]);
      } else if (action == 1) {
        states[to].Mark({at, at + count});
      } else {
        ForEachLine({at, at + count}, [&](uint64_t line, LineMask mask) {
          states[to].MarkIn(line, mask);
        });
      }
      if (action != 0) std::fill_n(&flags[to][at], count, 1);
      if (random() % 2 == 0) {
        states[to].ExtendPrefix();
        EXPECT_EQ(std::min(states[to].prefix(), size),
                  std::ranges::find(flags[to], 0) - flags[to].begin());
      }
      const ByteSet missing = states[to].Missing({0, size});
      for (uint64_t byte = 0; byte < size; ++byte) {
        ASSERT_EQ(missing.Contains(byte), flags[to][byte] == 0) << byte;
      }
    }
  }
}

}  // namespace
}  // namespace mgpu::sim
