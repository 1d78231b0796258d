#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "runtime/finding.h"
#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Summaries final : FindingSink {
  void Report(const Finding& finding) override {
    EXPECT_EQ(finding.kind, Kind::kDivergence);
    if (!text.empty()) return;
    text = finding.severity == Severity::kError ? "error: " : "warning: ";
    text += finding.summary;
  }
  std::string text;
};

// The first finding, which must be the same in every order of warps.
std::string Found(const std::string& body, uint32_t threads = 64) {
  const std::string code = "mov.u32 %r, 0; mov.pred %p, 0;" + body;
  const Snippet snippet = {
      .body = code,
      .block = {threads},
      .declarations = ".file 1 \"k.cu\"\n.shared .u32 cell;"};
  std::string first;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    Summaries found;
    Harness harness;
    harness.sink = &found;
    if (seed != 0) harness.seed = seed;
    EXPECT_EQ(harness.Run(snippet.Ptx(), snippet.Config(),
                          {harness.Allocate(4096), harness.Allocate(4096)}),
              "");
    if (seed == 0) first = found.text;
    EXPECT_EQ(found.text.substr(0, 12), first.substr(0, 12)) << seed;
  }
  return first;
}

std::string InEachBranch(const std::string& one, const std::string& other) {
  return Found("setp.lt.u32 %p, %t, 32; @%p bra other;\n" + one +
               "; bra end;\nother:\n" + other + "; end:");
}

TEST(Divergence, AtDifferentAlignedBarriers) {
  for (const char* barrier :
       {"bar.sync 0", "barrier.sync.aligned 0", "bar.red.popc.u32 %r, 0, %p"}) {
    EXPECT_EQ(InEachBranch(barrier, barrier),
              "error: threads of one block wait at different barriers");
  }
  EXPECT_THAT(InEachBranch(".loc 1 3 5\nbar.sync 0", ".loc 1 5 5\nbar.sync 0"),
              StartsWith("error"));
}

TEST(Divergence, NotAtTheBarriersOfSpecializedWarps) {
  for (const char* barrier : {"barrier.sync 0", "bar.sync 1", "bar.sync 0, 64"})
    EXPECT_EQ(InEachBranch(barrier, barrier), "");
}

TEST(Divergence, NotAtCopiesOfOneBarrier) {
  EXPECT_EQ(InEachBranch(".loc 1 3 5\nbar.sync 0", ".loc 1 3 5\nbar.sync 0"),
            "");
}

// Threads from 20 on go to `skip`, or to `leave`. The result's store has
// `line`.
std::string AroundABarrier(const std::string& label, const std::string& line) {
  return Found("setp.ge.u32 %p, %t, 20; @%p bra " + label +
               ";\n.loc 1 4 1\nbar.sync 0; bra skip; leave: ret; skip:\n"
               ".loc 1 " +
               line + " 1\n");
}

TEST(Divergence, WhenThreadsSkipABarrierAndGoOn) {
  EXPECT_THAT(AroundABarrier("skip", "6"),
              StartsWith("warning: 44 of a block's 64 threads skip"));
  EXPECT_THAT(Found("mov.u32 %a, %t; turn: setp.ge.u32 %p, %a, 100;"
                    "@%p bra end;\n.loc 1 4 1\nbar.sync 0; add.u32 %a, %a, 64;"
                    "bra turn; end:\n.loc 1 6 1\n"),
              StartsWith("warning: 28 of"));
}

TEST(Divergence, UnrolledCopiesOfASkippedBarrierAreOneBug) {
  const Snippet snippet = {
      .body =
          "mov.u32 %r, 0; setp.ge.u32 %p, %t, 20; @%p bra skip;\n"
          ".loc 1 4 1\nbar.sync 0;\nbar.sync 0;\nskip:\n.loc 1 6 1\n",
      .block = {64},
      .declarations = ".file 1 \"k.cu\""};
  struct Sites final : FindingSink {
    void Report(const Finding& finding) override {
      seen.emplace(finding.notes[0].in_kernel.site,
                   finding.notes[1].in_kernel.site);
    }
    std::set<std::pair<uint64_t, uint64_t>> seen;
  } sites;
  Harness harness;
  harness.sink = &sites;
  EXPECT_EQ(harness.Run(snippet.Ptx(), snippet.Config(),
                        {harness.Allocate(4096), harness.Allocate(4096)}),
            "");
  EXPECT_THAT(sites.seen, testing::SizeIs(1));
}

TEST(Divergence, WhenSomeThreadsSkipABarrierAndOthersReturn) {
  const auto up_to = [](const std::string& reaching) {
    return Found("setp.ge.u32 %p, %t, 30; @%p ret; setp.ge.u32 %p, %t, " +
                     reaching +
                     "; @%p bra skip;\n.loc 1 4 1\nbar.sync 0; skip:"
                     "\n.loc 1 6 1\nadd.u32 %r, %g, 1;\n",
                 32);
  };
  EXPECT_THAT(up_to("20"), StartsWith("warning: 10 of a block's 32 threads"));
  EXPECT_EQ(up_to("30"), "");
}

TEST(Divergence, WhenThreadsSkipABarrierAndTestALaterCondition) {
  const auto on = [](const std::string& setup) {
    return Found(
        "setp.ge.u32 %p, %t, 20; @%p bra skip;\n.loc 1 4 1\n"
        "bar.sync 0; skip:\n.loc 1 6 1\n" +
        setup +
        "; setp.eq.u32 %q, %a, 0; @%q bra first; ret; first:\n.loc 1 7 1\n");
  };
  EXPECT_THAT(on("mov.u32 %a, %g"), StartsWith("warning: 44 of"));
  // That is how unoptimized code tells a return from the end of a scope.
  EXPECT_EQ(on("ld.global.u32 %a, [%memory]"), "");
}

TEST(Divergence, NotWhenThreadsReturn) {
  EXPECT_EQ(AroundABarrier("leave", "6"), "");
  // The store before the return was merged with the last.
  EXPECT_EQ(AroundABarrier("skip", "0"), "");
  EXPECT_EQ(AroundABarrier("skip", "2"), "");
  EXPECT_EQ(Found("setp.ge.u32 %p, %t, 20; mov.u32 %r, -1; @%p bra last;"
                  "\n.loc 1 4 1\nbar.sync 0; mov.u32 %r, %t; last:"
                  "\n.loc 1 6 1\n"),
            "");
  EXPECT_EQ(Found("setp.ge.u32 %p, %t, 20; @%p bra last;\n.loc 1 4 1\n"
                  "bar.sync 0;\n.loc 1 6 1\nld.shared.u32 %a, [cell]; last:"),
            "");
  EXPECT_EQ(Found("mov.u32 %a, 0; turn:\n.loc 1 4 1\nbar.sync 0;"
                  "add.u32 %a, %a, 32; setp.le.u32 %p, %a, %t; @%p bra turn;"
                  "\n.loc 1 6 1\n"),
            "");
}

TEST(Divergence, WhenAMaskLeavesOutItsLane) {
  for (const std::string collective :
       {"shfl.sync.idx.b32 %r, %t, 0, 0x101f", "vote.sync.ballot.b32 %r, %p",
        "redux.sync.add.u32 %r, %t", "match.any.sync.b32 %r, %t"}) {
    EXPECT_THAT(Found(collective + ", 0xffff;"), HasSubstr("0xffff, leaves"));
    EXPECT_EQ(Found("and.b32 %a, %t, 16; shl.b32 %a, 0xffff, %a;" + collective +
                    ", %a;"),
              "");
  }
  EXPECT_THAT(Found("bar.warp.sync 1;"), StartsWith("error: lane 1 "));
}

// Of 20 lanes, those from 16 on get an undefined %a, and a false %p.
std::string AfterAShuffle(const std::string& body) {
  return Found(
      "shfl.sync.down.b32 %a, %t, 4, 31, -1; setp.lt.u32 %p, %t, 16;" + body,
      20);
}

TEST(Divergence, WhenAValueFromAnAbsentLaneIsStored) {
  for (const char* use : {
           "add.u32 %r, %a, %t;",
           "selp.u32 %r, 0, %a, %p;",
           "mul.lo.u32 %r, %a, %t;",
           "red.global.add.u32 [%memory], %a;",
           "shfl.sync.idx.b32 %b, %a, 17, 31, -1; selp.u32 %r, %b, 0, %p;",
       }) {
    EXPECT_THAT(AfterAShuffle(use), StartsWith("error: a result depends"))
        << use;
  }
}

TEST(Divergence, NotWhenAValueFromAnAbsentLaneIsDropped) {
  for (const char* use : {
           "@%p add.u32 %r, %a, %t;",
           "selp.u32 %r, %a, 0, %p;",
           "add.u32 %r, %a, %t; @!%p mov.u32 %r, 1;",
           "selp.u32 %b, 1, 0, %p; mad.lo.u32 %r, %a, %b, %t;",
           "selp.u32 %b, -1, 0, %p; and.b32 %r, %a, %b;",
           "shfl.sync.idx.b32 %r, %a, 3, 31, -1;",
           "mov.b64 %x, {%a, %t}; mov.b64 {%b, %r}, %x;",
           "st.shared.u32 [cell], %a;",
       }) {
    EXPECT_EQ(AfterAShuffle(use), "") << use;
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
