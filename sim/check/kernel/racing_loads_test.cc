// A load that races with a write is a finding only if its thread uses the
// value.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::IsEmpty;

// It is clean without its lines that are marked "// uses", and has a race with
// any one of them. %b is the address of word %i of %flags.
struct Case {
  const char* name;
  uint32_t blocks;
  uint32_t threads;
  std::string_view body;

  friend void PrintTo(const Case& test, std::ostream* out) {
    *out << test.name;
  }
};

constexpr Case kCases[] = {
    {"HoistedAboveASelect", 2, 128, R"(
      @%first st.shared.u32 [tile], 7;
      setp.lt.u32 %p, %t, 32;
      @%p bar.warp.sync -1;
      ld.shared.u32 %r0, [tile];
      setp.lt.u32 %p, %t, 33;  // uses
      setp.eq.u32 %p, %t, 77;  // uses
      selp.u32 %r1, %r0, %t, %p;
      st.global.u32 [%b], %r1;)"},
    {"HoistedAboveAnAnd", 1, 64, R"(
      ld.global.u32 %r0, [%data];
      @%first st.global.u32 [%data], 7;
      setp.eq.u32 %p, %r0, 3;
      mov.pred %q, %first;
      setp.eq.u32 %q, %t, 40;  // uses
      and.pred %p, %p, %q;
      @%p st.global.u32 [%b], 1;)"},
    {"HoistedAboveAnOr", 1, 64, R"(
      @%first st.global.u32 [%data], 7;
      ld.global.u32 %r0, [%data];
      setp.eq.u32 %p, %r0, 3;
      not.pred %q, %first;
      setp.ne.u32 %q, %t, 40;  // uses
      or.pred %p, %q, %p;
      @%p st.global.u32 [%b], 1;)"},
    {"TwoRacingOperandsOfAnAnd", 1, 64, R"(
      ld.global.u32 %r0, [%data];
      ld.global.u32 %r1, [%data+4];
      setp.eq.u32 %p, %r0, 3;
      and.pred %p, %p, %first;
      setp.eq.u32 %p, %r0, 3;  // uses
      setp.eq.u32 %q, %r1, 3;
      and.pred %p, %p, %q;
      @%p st.global.u32 [%b], 1;
      @%first st.global.u32 [%data], 7;
      @%first st.global.u32 [%data+4], 7;)"},
    {"SpareThreadsUpdateInPlace", 1, 256, R"(
      ld.global.u32 %r0, [%data];
      add.u32 %r1, %r0, 1;
      @%first st.global.u32 [%data], %r1;
      setp.eq.u32 %p, %t, 100;
      @%p st.global.u32 [%b], %r1;  // uses
      @%p red.global.add.u32 [%b], %r1;  // uses
      mad.wide.u32 %a, %r0, 4, %flags; @%p ld.global.u32 %r2, [%a];  // uses
      setp.eq.u32 %q, %r0, 9; @!%p ret; @%q st.global.u32 [%b], 1;  // uses
      @%p st.shared.u32 [tile], %r0;  // uses)"},
    {"SpareThreadsBranchBetweenValues", 1, 256, R"(
      ld.global.u32 %r0, [%data];
      setp.lt.u32 %p, %r0, 5;
      mov.u32 %r1, 1;
      @%p bra JOIN;
      st.global.u32 [%b], 1;  // uses
      add.u32 %r1, %t, 2;
    JOIN:
      @%first st.global.u32 [%data], %r1;
      setp.eq.u32 %p, %t, 100;
      @%p st.global.u32 [%b], %r1;  // uses)"},
    {"SpareWarpsReduce", 1, 256, R"(
      and.b32 %r0, %t, 31; mad.wide.u32 %a, %r0, 4, %data;
      ld.global.u32 %r0, [%a];
      shfl.sync.bfly.b32 %r1, %r0, 16, 31, -1;
      redux.sync.add.u32 %r1, %r1, -1;
      setp.lt.u32 %p, %t, 32;
      @%p st.global.u32 [%a], %r1;
      setp.eq.u32 %p, %t, 170;
      @%p st.global.u32 [%b], %r1;  // uses)"},
    {"AnotherLaneUsesIt", 1, 64, R"(
      setp.eq.u32 %p, %t, 40;
      mov.u32 %r0, 0;
      @%p ld.global.u32 %r0, [%data];
      shfl.sync.idx.b32 %r1, %r0, 8, 31, -1;
      @%first st.global.u32 [%data], %r1;
      setp.eq.u32 %p, %t, 50;
      @%p st.global.u32 [%b], %r1;  // uses)"},
    {"ClampedIndex", 5, 64, R"(
      min.u32 %r0, %i, 99; mad.wide.u32 %a, %r0, 4, %data;
      ld.global.u32 %r0, [%a];
      add.u32 %r0, %r0, 1;
      setp.lt.u32 %p, %i, 100;
      @%p st.global.u32 [%a], %r0;
      setp.eq.u32 %p, %i, 110; @%p st.global.u32 [%b], %r0;  // uses
      setp.eq.u32 %p, %i, 200; @%p st.global.u32 [%b], %r0;  // uses)"},
    {"OverwrittenOnOnePath", 1, 64, R"(
      ld.global.u32 %r0, [%data];
      @%first st.global.u32 [%data], 7;
      mov.pred %p, %first;
      setp.eq.u32 %p, %t, 9;  // uses
      @%p bra KEPT;
      ld.global.u32 %r0, [%b];
    KEPT:
      st.global.u32 [%b], %r0;)"},
    {"CarriedAroundALoop", 1, 64, R"(
      mov.u32 %r1, 0; mov.u32 %r2, 0; mov.u32 %r0, 0;
    AGAIN:
      add.u32 %r1, %r1, %r0;
      ld.global.u32 %r0, [%data];
      add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 3;
      @%p bra AGAIN;
      @%first st.global.u32 [%data], %r1;
      setp.eq.u32 %p, %t, 9; @%p st.global.u32 [%b], %r1;  // uses)"},
    {"CarriedThroughAnInnerLoop", 1, 64, R"(
      mov.u32 %r0, 0; mov.u32 %r2, 0;
    OUTER:
      mov.u32 %r3, 0;
    INNER:
      add.u32 %r3, %r3, 1; setp.eq.u32 %p, %r3, 1;
      @%p bra INNER;
      setp.eq.u32 %p, %t, 9; setp.eq.and.u32 %p, %r3, 3, %p;
      @%p st.global.u32 [%b], %r0;  // uses
      setp.lt.u32 %p, %r3, 3;
      @%p bra INNER;
      ld.global.u32 %r0, [%data];
      setp.eq.u32 %p, %t, 8;
      @%p mov.u32 %r0, 0;
      add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 2;
      @%p bra OUTER;
      @%first st.global.u32 [%data], %r0;)"},
    {"EachThreadUsesItInItsOwnTurn", 2, 64, R"(
      mov.u32 %r1, 0; mov.u32 %r2, 0;
    AGAIN:
      setp.eq.u32 %p, %t, %r2;
      @%p st.shared.u32 [tile], %r2;
      ld.shared.u32 %r0, [tile];
      setp.eq.u32 %p, %t, 5;  // uses
      selp.u32 %r3, %r0, 0, %p;
      add.u32 %r1, %r1, %r3;
      bar.sync 0;
      add.u32 %r2, %r2, 1; setp.lt.u32 %q, %r2, 64;
      @%q bra AGAIN;
      st.global.u32 [%b], %r1;)"},
    {"UsedAfterTheNextBarrier", 1, 64, R"(
      mov.u32 %r2, 0;
    AGAIN:
      setp.eq.u32 %p, %i, %r2;
      ld.global.u32 %r0, [%data];
      @%p st.global.u32 [%data], %r0;
      bar.sync 0;
      setp.eq.u32 %p, %t, 40; @%p st.global.u32 [%b], %r0;  // uses
      add.u32 %r2, %r2, 64; setp.lt.u32 %q, %r2, 256;
      @%q bra AGAIN;)"},
    {"OneElementOfAVector", 1, 64, R"(
      @%first st.global.u32 [%data+8], 7;
      ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%data];
      add.u32 %r4, %r0, %r1; add.u32 %r4, %r4, %r3;
      selp.u32 %r5, %r2, 0, %first;
      selp.u32 %r5, 0, %r2, %first;  // uses
      add.u32 %r4, %r4, %r5;
      st.global.u32 [%b], %r4;)"},
    {"NeverRead", 1, 64, R"(
      ld.global.u32 %r0, [%data];
      @%first st.global.u32 [%data], 7;
      st.global.u32 [%b], %r0;  // uses)"},
    {"UnusedFirstElement", 1, 64, R"(
      @%first st.global.u32 [%data], 7;
      ld.global.v2.u32 {%r0, %r1}, [%data];
      add.u32 %r1, %r1, %r0;  // uses
      st.global.u32 [%b], %r1;)"},
    {"LaterLoadDiscardsIt", 1, 64, R"(
      ld.global.u32 %r0, [%data]; st.global.u32 [%b], %r0;  // uses
      ld.global.u32 %r1, [%data];
      @%first st.global.u32 [%data], %r1;)"},
};

CheckedRun RunBody(std::string_view body, uint32_t blocks, uint32_t threads,
                   const Schedule& schedule = {}) {
  return RunChecked("mad.wide.u32 %b, %i, 4, %flags;\n" + std::string(body),
                    {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}},
                    schedule, Loads::kJudgedByUse);
}

// The body with only the marked line of that number, counted from 1.
std::string WithUse(std::string_view body, int use) {
  std::string kept;
  while (!body.empty()) {
    const std::string_view line = body.substr(0, body.find('\n'));
    body.remove_prefix(std::min(body.size(), line.size() + 1));
    if (!line.ends_with("// uses") || --use == 0) (kept += line) += '\n';
  }
  return kept;
}

auto HasRace() { return Contains(Field(&Finding::kind, Kind::kKernelRace)); }

const Schedule kSchedules[] = {{}, {1, 1}, {1, 2}, {1, 3}, {1, 4}, {1, 5}};

class RacingLoadTest : public testing::TestWithParam<Case> {};

TEST_P(RacingLoadTest, IsQuietIfDiscarded) {
  const Case& test = GetParam();
  std::vector schedules(std::begin(kSchedules), std::end(kSchedules));
  schedules.push_back({.workers = 3});
  for (const Schedule& schedule : schedules) {
    const CheckedRun run =
        RunBody(WithUse(test.body, 0), test.blocks, test.threads, schedule);
    EXPECT_EQ(run.fault, "");
    EXPECT_THAT(run.findings, IsEmpty()) << schedule.seed.value_or(0);
  }
}

TEST_P(RacingLoadTest, IsReportedIfUsed) {
  const Case& test = GetParam();
  ASSERT_NE(WithUse(test.body, 1), WithUse(test.body, 0));
  for (int use = 1; WithUse(test.body, use) != WithUse(test.body, 0); ++use) {
    for (const Schedule& schedule : kSchedules) {
      const CheckedRun run =
          RunBody(WithUse(test.body, use), test.blocks, test.threads, schedule);
      EXPECT_EQ(run.fault, "");
      EXPECT_THAT(run.findings, HasRace())
          << "use " << use << ", seed " << schedule.seed.value_or(0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, RacingLoadTest, testing::ValuesIn(kCases),
                         testing::PrintToStringParamName());

TEST(RacingLoadsTest, NamesAThreadThatUsesTheValue) {
  const CheckedRun run = RunBody(R"(
      ld.global.u32 %r0, [%data];
      @%first st.global.u32 [%data], %r0;
      setp.eq.u32 %p, %t, 77; @%p st.global.u32 [%b], %r0;)",
                                 1, 128);
  ASSERT_EQ(run.findings.size(), 1);
  EXPECT_EQ(run.findings[0].count, 1);
  EXPECT_EQ(run.findings[0].notes[0].actor.thread.x, 77);
}

TEST(RacingLoadsTest, IsReportedThoughItEndsTheLaunch) {
  const CheckedRun run = RunBody(R"(
      @%first st.global.u32 [%data], 1000000;
      ld.global.u32 %r0, [%data];
      mad.wide.u32 %a, %r0, 4, %flags;
      setp.eq.u32 %p, %t, 40; @%p st.global.u32 [%a], 1;)",
                                 1, 64);
  EXPECT_NE(run.fault, "");
  EXPECT_THAT(run.findings, HasRace());
}

TEST(RacingLoadsTest, VolatileAndReadOnlyLoadsAlwaysCount) {
  for (const char* load : {"ld.volatile.global", "ld.global.nc"}) {
    const std::string body = Format(R"(
        @%first st.global.u32 [%data], 1;
        {}.u32 %r0, [%data];
        @%first st.global.u32 [%b], %r0;)",
                                    load);
    EXPECT_THAT(RunBody(body, 1, 64).findings, HasRace()) << load;
  }
}

// Every thread loads one of a few words, and one thread overwrites the first.
// Beside the code, this follows the loaded value through each thread.
class RandomProgram {
 public:
  static constexpr uint32_t kThreads = 96;

  explicit RandomProgram(uint64_t seed)
      : random_(seed),
        blocks_(1 + Below(5)),
        holds_(size_t{blocks_} * kThreads, 1) {
    const uint32_t words = 1 + Below(40);
    const uint32_t writer = Below(holds_.size());
    const std::string write = Format(
        "setp.eq.u32 %p, %i, {}; @%p st.global.u32 [%data], 5;\n", writer);
    const bool writes_first = Below(2) == 0;
    if (writes_first) body_ += write;
    body_ += Format(
        "rem.u32 %r7, %i, {}; mad.wide.u32 %a, %r7, 4, %data;\n"
        "ld.global.u32 %r0, [%a]; mov.u32 %r1, %t; mov.u32 %r2, %i;\n"
        "setp.eq.u32 %p, %i, {}; @%p st.global.u32 [%b], %r0;\n",
        words, writer);
    for (uint32_t steps = Below(6); steps > 0; --steps) AddStep();
    const uint32_t user = Below(2) == 0 ? Below(holds_.size())
                                        : Below(holds_.size()) / words * words;
    const uint32_t result = Below(3);
    body_ += Format("setp.eq.u32 %p, %i, {}; @%p st.global.u32 [%b], %r{};\n",
                    user, result);
    if (!writes_first) body_ += write;
    races_ = user != writer && user % words == 0 && Holds(user, result);
  }

  const std::string& body() const { return body_; }
  uint32_t blocks() const { return blocks_; }
  bool races() const { return races_; }

 private:
  uint32_t Below(uint64_t end) { return random_.Below(end); }
  bool Holds(uint32_t thread, uint32_t reg) const {
    return (holds_[thread] >> reg & 1) != 0;
  }

  void AddStep() {
    const uint32_t period = 2 + Below(150);
    const uint32_t limit = Below(period);
    const uint32_t to = Below(3);
    const uint32_t a = Below(3);
    const uint32_t b = Below(3);
    const uint32_t kind = Below(3);
    body_ += Format("rem.u32 %r7, %i, {}; setp.le.u32 %p, %r7, {};\n", period,
                    limit);
    body_ += kind == 0   ? Format("selp.u32 %r{}, %r{}, %r{}, %p;\n", to, a, b)
             : kind == 1 ? Format("@%p add.u32 %r{}, %r{}, %r{};\n", to, a, b)
                         : Format("@!%p mov.u32 %r{}, %r{};\n", to, a);
    for (uint32_t i = 0; i < holds_.size(); ++i) {
      const bool p = i % period <= limit;
      const bool holds = kind == 0 ? Holds(i, p ? a : b)
                         : kind == 1
                             ? (p ? Holds(i, a) || Holds(i, b) : Holds(i, to))
                             : Holds(i, p ? to : a);
      holds_[i] = (holds_[i] & ~(1U << to)) | uint32_t{holds} << to;
    }
  }

  Random random_;
  uint32_t blocks_;
  std::vector<uint32_t> holds_;  // By thread, a bit for each of %r0 to %r2.
  std::string body_;
  bool races_ = false;
};

TEST(RacingLoadsTest, AgreesWithFollowingEachThread) {
  constexpr uint64_t kPrograms = 3000;
  uint64_t races = 0;
  for (uint64_t seed = 0; seed < kPrograms; ++seed) {
    const RandomProgram program(seed);
    const CheckedRun run =
        RunBody(program.body(), program.blocks(), RandomProgram::kThreads,
                kSchedules[seed % std::size(kSchedules)]);
    ASSERT_EQ(run.fault, "");
    ASSERT_EQ(!run.findings.empty(), program.races())
        << "seed " << seed << ", " << program.blocks() << " blocks\n"
        << program.body();
    races += program.races() ? 1 : 0;
  }
  EXPECT_GT(races, kPrograms / 10);
}

}  // namespace
}  // namespace mgpu::sim::kernel
