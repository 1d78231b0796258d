// Accesses that follow a rule take short cuts through the checker. Kernels that
// keep to one, or just miss it, must get the verdict and the footprint that a
// list of all their accesses gives.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/footprint.h"
#include "sim/kernel/lanes.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

// All in words.
struct Site {
  bool stores;
  uint32_t base;
  uint32_t thread_x, thread_y, block_x, block_y;
  uint32_t turn;   // The step of the loop.
  uint32_t width;  // Only the threads left of this, in the grid, take part.
};

struct Program {
  Index3 grid;
  Index3 block;
  uint32_t turns;
  std::vector<Site> sites;
};

Program RandomProgram(uint64_t seed) {
  Random random(seed);
  const auto below = [&](uint32_t limit) {
    return static_cast<uint32_t>(random.Below(limit));
  };
  Program program{{1 + below(6), 1 + below(3), 1},
                  {1 + below(8), 1 + below(3), 1},
                  1 + below(4),
                  {}};
  const uint32_t cell = 1 + below(4);
  const uint32_t columns = program.grid.x * program.block.x;
  const uint32_t rows = program.grid.y * program.block.y;
  const uint32_t width = below(3) == 0 ? 1 + below(columns) : columns;
  const bool transposed = below(4) == 0;
  const uint32_t x = transposed ? cell * rows : cell;
  const uint32_t y = transposed ? cell : cell * width;
  const uint32_t steps[] = {0, 1, cell * width * rows};
  const uint32_t origin = below(3);
  for (uint32_t count = 1 + below(3); count > 0; --count) {
    Site site{
        below(2) == 0,       origin + below(cell), x,    y, x * program.block.x,
        y * program.block.y, steps[below(3)],      width};
    uint32_t* const terms[] = {&site.base,    &site.thread_x, &site.thread_y,
                               &site.block_x, &site.block_y,  &site.turn,
                               &site.width};
    if (below(3) == 0) {
      uint32_t& term = *terms[below(std::size(terms))];
      term = term != 0 && below(2) == 0 ? term - 1 : term + 1;
    }
    program.sites.push_back(site);
  }
  return program;
}

// Each thread stores a value of its own.
std::string BodyOf(const Program& program) {
  std::string body = R"(
      mov.u32 %r1, %tid.y;
      mov.u32 %r2, %ctaid.y;
      mad.lo.u32 %r3, %r2, 4, %r1;
      mad.lo.u32 %r3, %r3, 64, %i;
      add.u32 %r3, %r3, 1;
      mov.u32 %r7, 0;
    again:)";
  for (const Site& site : program.sites) {
    body += Format(
        R"(
        mad.lo.u32 %r0, %t, {}, {};
        mad.lo.u32 %r0, %r1, {}, %r0;
        mad.lo.u32 %r0, %block, {}, %r0;
        mad.lo.u32 %r0, %r2, {}, %r0;
        mad.lo.u32 %r0, %r7, {}, %r0;
        mad.wide.u32 %a, %r0, 4, %data;
        setp.lt.u32 %p, %i, {};
        @%p {})",
        site.thread_x, site.base, site.thread_y, site.block_x, site.block_y,
        site.turn, site.width,
        site.stores ? "st.global.u32 [%a], %r3;" : "ld.global.u32 %r4, [%a];");
  }
  return body + Format(R"(
      add.u32 %r7, %r7, 1;
      setp.lt.u32 %q, %r7, {};
      @%q bra again;)",
                       program.turns);
}

struct Expected {
  bool races = false;
  ByteSet read;
  ByteSet written;
};

Expected ListAccesses(const Program& program) {
  Expected expected;
  std::map<uint64_t, std::set<uint64_t>> threads;  // By offset.
  const uint64_t size = program.block.Volume();
  for (uint64_t id = 0; id < program.grid.Volume() * size; ++id) {
    const Index3 block = program.grid.Position(id / size);
    const Index3 thread = program.block.Position(id % size);
    for (const Site& site : program.sites) {
      if (block.x * program.block.x + thread.x >= site.width) continue;
      for (uint64_t turn = 0; turn < program.turns; ++turn) {
        const uint64_t offset =
            4 *
            (Affine{site.base, site.thread_x, site.thread_y}.At(thread) +
             Affine{turn * site.turn, site.block_x, site.block_y}.At(block));
        threads[offset].insert(id);
        (site.stores ? expected.written : expected.read)
            .Add(ByteRange{offset, offset + 4});
      }
    }
  }
  for (const auto& [offset, ids] : threads) {
    expected.races |= ids.size() > 1 && expected.written.Contains(offset);
  }
  return expected;
}

TEST(RegularAccesses, OfBuffersAreJudgedAsIfListed) {
  constexpr int kPrograms = 1500;
  int racy = 0;
  for (int seed = 0; seed < kPrograms; ++seed) {
    const Program program = RandomProgram(seed);
    const std::string body = BodyOf(program);
    SCOPED_TRACE(Format("seed {}:{}", seed, body));
    const Expected expected = ListAccesses(program);
    CheckedRun run = RunChecked(body,
                                {.grid = {program.grid.x, program.grid.y},
                                 .block = {program.block.x, program.block.y}},
                                {1 + seed % 2});
    ASSERT_EQ(run.fault, "");
    ASSERT_EQ(!run.findings.empty(), expected.races);
    racy += expected.races;
    if (expected.read.empty() && expected.written.empty()) continue;
    ASSERT_EQ(run.footprint.at(0)[Use::kRead], expected.read);
    ASSERT_EQ(run.footprint.at(0)[Use::kWritten], expected.written);
  }
  EXPECT_GT(racy, kPrograms / 5);
  EXPECT_LT(racy, kPrograms * 4 / 5);
}

std::vector<Finding> FindingsOf(std::string_view body) {
  const CheckedRun run = RunChecked(body, {.grid = {8}, .block = {64}});
  EXPECT_EQ(run.fault, "");
  return run.findings;
}

TEST(RegularAccesses, StillMeetEarlierAtomics) {
  for (std::string_view atomic :
       {"red.global.add.u32 [%data+2000], 1;",
        "atom.global.add.u32 %r0, [%data+2000], 1; st.shared.u32 [%s], %r0;",
        "ld.relaxed.gpu.global.u32 %r0, [%data+2000];"}) {
    EXPECT_THAT(FindingsOf(Format(R"(
                    setp.ne.u32 %p, %i, 0;
                    @%p bra store;
                    {}
                  store:
                    st.global.u32 [%own], %i;)",
                                  atomic)),
                SizeIs(1))
        << atomic;
  }
}

TEST(RegularAccesses, StillFindUnwrittenBytes) {
  const auto unwritten = [](int written_blocks) {
    return RunChecked(Format(R"(
                          mad.wide.u32 %a, %i, 4, %fresh;
                          setp.lt.u32 %p, %block, {};
                          @%p st.global.u32 [%a], %i;
                          ld.global.u32 %r0, [%a];
                          add.u32 %r0, %r0, 1;
                          st.global.u32 [%own], %r0;)",
                             written_blocks),
                      {.grid = {8}, .block = {64}})
        .unwritten.used;
  };
  EXPECT_THAT(unwritten(8), IsEmpty());
  EXPECT_EQ(unwritten(6).at(0).bytes, ByteSet({6 * 256, 8 * 256}));
}

// Block 5 differs from the first in its lanes, its offsets or what it wrote.
TEST(RegularAccesses, OfSharedMemoryAreComparedWithTheFirstBlocks) {
  const auto findings = [](std::string_view change) {
    return FindingsOf(Format(R"(
        mov.u32 %r1, 32;
        mov.u32 %r2, 128;
        mov.u32 %r3, 64;
        setp.eq.u32 %q, %block, 5;
        @%q {}
        setp.lt.u32 %p, %t, %r3;
        @%p st.shared.u32 [%s], %t;
        bar.sync 0;
        setp.ge.u32 %p, %t, %r1;
        @%p ret;
        add.u32 %r2, %r2, %s;
        ld.shared.u32 %r0, [%r2];
        add.u32 %r0, %r0, 1;
        st.shared.u32 [%s], %r0;
        st.global.u32 [%own], %r0;)",
                             change));
  };
  const auto has = [](Kind kind) {
    return testing::Contains(testing::Field(&Finding::kind, kind));
  };
  EXPECT_THAT(findings("mov.u32 %r1, 31;"), IsEmpty());
  EXPECT_THAT(findings("mov.u32 %r1, 33;"), has(Kind::kKernelRace));
  EXPECT_THAT(findings("mov.u32 %r2, 124;"), has(Kind::kKernelRace));
  EXPECT_THAT(findings("mov.u32 %r3, 63;"), has(Kind::kUninitializedRead));
}

}  // namespace
}  // namespace mgpu::sim::kernel
