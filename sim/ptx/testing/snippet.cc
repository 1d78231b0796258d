#include "sim/ptx/testing/snippet.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/report/render.h"
#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint64_t kMemoryBytes = 4096;
constexpr uint64_t kSeeds = 6;

std::string RunSnippet(Harness& harness, const Snippet& snippet,
                       std::vector<uint32_t>& results) {
  const uint64_t out =
      harness.Allocate(sizeof(uint32_t) * snippet.block.x * snippet.block.y *
                       snippet.block.z * snippet.grid.x);
  const std::string fault = harness.Run(snippet.Ptx(), snippet.Config(),
                                        {out, harness.Allocate(kMemoryBytes)});
  results = harness.Download<uint32_t>(out);
  return fault;
}

}  // namespace

std::string Snippet::Ptx() const {
  return Format(R"({}
.entry snippet(.param .u64 results, .param .u64 memory) {{
  .reg .b32 %t, %g, %r, %a, %b, %c, %d, %e, %f;
  .reg .b64 %x, %y, %z, %memory, %results;
  .reg .pred %p, %q;
  ld.param.u64 %memory, [memory];
  mad.lo.u32 %t, %tid.z, %ntid.y, %tid.y;
  mad.lo.u32 %t, %t, %ntid.x, %tid.x;
  mad.lo.u32 %g, %ctaid.x, {}, %t;
  {}
  ld.param.u64 %results, [results];
  mad.wide.u32 %results, %g, 4, %results;
  st.global.u32 [%results], %r;
}})",
                declarations, block.x * block.y * block.z, body);
}

LaunchConfig Snippet::Config() const {
  return {grid, block, cluster, shared_bytes};
}

void ExpectResults(const Snippet& snippet,
                   const std::function<uint32_t(uint32_t)>& expected) {
  const auto check = [&](Simd simd, int threads, std::optional<uint64_t> seed) {
    SCOPED_TRACE(Format("vector set {}, {} workers, seed {}",
                        static_cast<int>(simd), threads, seed.value_or(0)));
    Harness harness(simd, threads);
    harness.seed = seed;
    std::vector<uint32_t> results;
    ASSERT_EQ(RunSnippet(harness, snippet, results), "");
    for (uint32_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i], expected(i))
          << "in thread " << i << " of " << snippet.body;
    }
  };
  for (Simd simd : AvailableSimd()) check(simd, 1, std::nullopt);
  check(Simd::kAuto, 2, std::nullopt);
  for (uint64_t seed = 1; seed <= kSeeds && !testing::Test::HasFailure();
       ++seed) {
    check(Simd::kAuto, 1, seed);
  }
}

std::string FaultOf(const Snippet& snippet) {
  Harness harness;
  std::vector<uint32_t> results;
  const std::string fault = RunSnippet(harness, snippet, results);
  const std::vector<Note>& notes = harness.finding().notes;
  return notes.empty() ? fault : fault + "\n" + TextOf(notes.front());
}

}  // namespace mgpu::sim::ptx
