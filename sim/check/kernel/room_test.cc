// Where the checker runs out of room, it says so once, and names what it leaves
// out.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/kernel/external_order.h"
#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/proxy_fences.h"
#include "sim/check/kernel/synchronization/flags.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "sim/device/chips.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {
namespace {

template <typename Exhaust>
void ExpectOneNote(const std::string& words, Exhaust exhaust) {
  testing::internal::CaptureStderr();
  exhaust();
  exhaust();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("mgpu: note: not checked: [^\n]*" + words +
                                    "[^\n]*\n"));
}

// Each thread reads `space` at scattered places, and then one stores there.
void ReadMuchThenStore(std::string_view space, std::string_view base,
                       uint32_t rounds) {
  std::string body = "mov.u32 %r0, %t; mov.u32 %r3, 0; mov.u32 %r4, 0;";
  body += "mov.u64 %b, " + std::string(base) + R"(;
    again:
      mad.lo.u32 %r0, %r0, 1664525, 1013904223;
      shr.u32 %r1, %r0, 23;
      mad.wide.u32 %a, %r1, 4, %b;
      ld.)" +
          std::string(space) + R"(.u32 %r2, [%a];
      add.u32 %r4, %r4, %r2;
      add.u32 %r3, %r3, 1;
      setp.lt.u32 %p, %r3, )" +
          std::to_string(rounds) + R"(;
      @%p bra again;
      @%first st.)" +
          std::string(space) + ".u32 [%b+8], %r4;";
  EXPECT_EQ(RunChecked(body, {.block = {1024}}).fault, "");
}

const LaneMask kFirst = LaneMask::OfLane(0);

TEST(Room, ForReadsOfSharedMemory) {
  ExpectOneNote("reads and atomics of shared memory",
                [] { ReadMuchThenStore("shared", "tile", 300); });
}

TEST(Room, ForReadsOfABuffer) {
  ExpectOneNote("reads and atomics of a buffer",
                [] { ReadMuchThenStore("global", "%data", 3000); });
}

TEST(Room, ForTheHistoryOfALine) {
  ExpectOneNote("earlier accesses", [] {
    Arena arena;
    std::vector<Conflict> conflicts;
    int64_t budget = 0;
    LineHistory history({1, {0, 0, 0, Mode::kWrite, false}, Owners::Only(0)});
    history.Record(0, 2, {1, 0, 1, Mode::kRead, false}, Owners::Only(1),
                   {nullptr, conflicts, arena, budget});
  });
}

// Eight blocks read a word, and the last of them to say so overwrites it.
TEST(Room, ForTheReadersOfAByte) {
  ExpectOneNote("readers of a byte", [] {
    EXPECT_THAT(RunChecked(R"(
        ld.global.u32 %r0, [%data+64];
        st.global.u32 [%own], %r0;
        atom.acq_rel.gpu.global.add.u32 %r1, [%flags], 1;
        setp.eq.u32 %p, %r1, 7;
        @%p st.global.u32 [%data+64], 1;)",
                           {.grid = {8}, .block = {1}})
                    .findings,
                testing::IsEmpty());
  });
}

TEST(Room, ForCopiesInFlight) {
  ExpectOneNote("asynchronous accesses", [] {
    InFlight in_flight(1);
    for (int i = 0; i <= 1 << 16; ++i) in_flight.Add({{0, 4}});
  });
}

TEST(Room, ForFlags) {
  ExpectOneNote("which flag orders", [] {
    Time now = 0;
    ThreadOrder order(1, kSm90.waves, &now);
    Flags().Update({0, (4 << 16) + 4}, {order, kFirst},
                   order.Release(kFirst, {}));
  });
}

TEST(Room, ForProxyFences) {
  ExpectOneNote("proxy fences", [] {
    Time now = 0;
    ThreadOrder order(2, kSm90.waves, &now);
    ProxyFences fences;
    fences.Add(order, kFirst);
    for (int i = 0; i < 1024; ++i) fences.Add(order, LaneMask::OfLane(1));
    EXPECT_FALSE(fences.Lacking({}, order, 0));
  });
}

TEST(Room, ForSynchronizations) {
  ExpectOneNote("4 billion", [] {
    Time now = UINT32_MAX - 1;
    ThreadOrder(1, kSm90.waves, &now).OnBarrier();
  });
}

TEST(Room, ForFlagsThatTheHostMayWrite) {
  ExpectOneNote("host-visible", [] {
    std::vector<std::byte> memory(5 << 20);
    const auto buffer = std::make_shared<Buffer>(
        Buffer::Description{.size = memory.size()}, 1, 0, memory.data());
    Time now = 0;
    ExternalOrder external;
    external.Release(ThreadOrder(1, kSm90.waves, &now).Past(kFirst));
    EXPECT_FALSE(external.BeforeAtomic(*buffer, /*writes=*/true));
  });
}

}  // namespace
}  // namespace mgpu::sim::kernel
