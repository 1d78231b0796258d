// cp.async, mbarrier, plain bulk copies and reductions, st.async, red.async and
// the hints beside them.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

constexpr int kTileBytes = 2048;
constexpr std::string_view kOnBarrier = ".mbarrier::complete_tx::bytes";
constexpr std::string_view kClusterBarrier =
    "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";

struct Launch {
  int threads = 64;
  int cluster = 0;
  std::string_view values = "b32";
};

// Runs `body` on a tile that holds the first half of the block's input, with an
// mbarrier at %bar that expects one arrival, and outputs the tile. The second
// half of the output starts random. In a cluster, %r14 and %r15 are the next
// block's %tile and %bar.
GeneratedKernel TileCase(std::string_view name, std::string_view body,
                         const Launch& launch = {}) {
  GeneratedKernel test;
  test.name = Format("async_copy/{}", name);
  test.threads = launch.threads;
  test.cluster = launch.cluster;
  test.blocks = launch.cluster == 0 ? 1 : launch.cluster;
  Inputs inputs(test.name);
  for (Words* words : {&test.input, &test.output}) {
    for (int i = 0; i < test.blocks * kTileBytes / 8; ++i) {
      inputs.AddAddends(*words, launch.values,
                        static_cast<Regime>(i % kRegimes), 4);
    }
  }
  std::string text =
      "@%first mbarrier.init.shared.b64 [%bar], 1;\n" + FillTile(kTileBytes);
  if (launch.cluster != 0) {
    text += Format(R"(fence.mbarrier_init.release.cluster;
{}add.u32 %r13, %block, 1;
rem.u32 %r13, %r13, {};
mapa.shared::cluster.u32 %r14, %tile, %r13;
mapa.shared::cluster.u32 %r15, %bar, %r13;
)",
                   kClusterBarrier, launch.cluster);
  }
  text += body;
  if (launch.cluster != 0) text += kClusterBarrier;
  test.image = KernelText(test, text + DumpTile(kTileBytes), kTileBytes);
  return test;
}

std::string Expect(int bytes) {
  return Format(
      "@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], {};\n",
      bytes);
}

// Sets %r0 to the thread's 16 bytes of the tile and %x0 to its source.
std::string ChunkAddresses() {
  return Format("mad.lo.u32 %r0, %tid0, 16, %tile;\n{}add.u64 %x0, %x0, {};\n",
                ThreadAddress("%x0", "%in", 32), kTileBytes);
}

void AddCpAsync(std::vector<GeneratedKernel>& cases) {
  struct Form {
    std::string_view modifiers;
    int bytes;
  };
  for (const auto& [modifiers, bytes] :
       {Form{"ca.shared.global", 4}, Form{"ca.shared::cta.global", 8},
        Form{"ca.shared.global.L2::128B", 16}, Form{"cg.shared.global", 16}}) {
    for (const std::string_view extra : {"", ",%r1", ",%p0", ",0"}) {
      cases.push_back(TileCase(
          Format("cp.async.{}:{}{}", modifiers, bytes, extra),
          ChunkAddresses() + Format(R"(rem.u32 %r1, %tid0, {};
setp.lt.u32 %p0, %r1, 2;
cp.async.{} [%r0], [%x0], {}{};
cp.async.wait_all;
)",
                                    bytes + 1, modifiers, bytes, extra)));
    }
  }
  cases.push_back(TileCase("cp.async.groups", ChunkAddresses() + R"(
createpolicy.fractional.L2::evict_first.b64 %x1, 0.5;
cp.async.cg.shared.global.L2::cache_hint [%r0], [%x0], 16, %x1;
cp.async.commit_group;
cp.async.commit_group;
cp.async.ca.shared.global [%r0+1024], [%x0+16], 8;
cp.async.commit_group;
cp.async.wait_group 2;
ld.shared.b32 %r1, [%r0];
st.shared.b32 [%r0+1036], %r1;
cp.async.wait_group 0;
)"));
  for (const std::string_view noinc : {"", ".noinc"}) {
    cases.push_back(TileCase(
        Format("cp.async.mbarrier.arrive{}", noinc),
        ChunkAddresses() +
            Format(R"(@%first mbarrier.init.shared.b64 [%bar+8], {};
bar.sync 0;
cp.async.cg.shared.global [%r0], [%x0], 16;
cp.async.mbarrier.arrive{}.shared.b64 [%bar+8];
mbarrier.arrive.shared.b64 _, [%bar+8];
{}ld.shared.b32 %r1, [%tile+1008];
st.shared.b32 [%r0+1024], %r1;
)",
                   noinc.empty() ? 64 : 128, noinc, AwaitPhase("%bar+8", 0))));
  }
}

// One thread steps a barrier through its states and notes what it answers.
GeneratedKernel BarrierStates() {
  std::string body = R"(@!%first bra DONE;
cvt.u64.u32 %x0, %bar;
cvta.shared.u64 %x0, %x0;
mbarrier.inval.shared.b64 [%bar];
mbarrier.init.b64 [%x0], 7;
)";
  int offset = 0;
  const auto note = [&](std::string_view compute) {
    body += Format("{}\nst.shared.b32 [%tile+{}], %r0;\n", compute, offset);
    offset += 4;
  };
  for (const std::string_view step : {
           "arrive.noComplete.shared.b64 %x1, [%bar], 2",
           "arrive_drop.noComplete.shared.b64 %x1, [%bar], 1",
           "arrive.b64 %x1, [%x0]",
           "expect_tx.relaxed.cta.shared::cta.b64 [%bar], 48",
           "arrive.release.cta.shared::cta.b64 %x1, [%bar], 3",
           "complete_tx.relaxed.cta.shared::cta.b64 [%bar], 16",
           "complete_tx.b64 [%x0], 32",
           "arrive.noComplete.b64 %x1, [%x0], 1",
           "arrive_drop.shared.b64 %x1, [%bar], 2",
           "complete_tx.b64 [%x0], 8",
           "arrive_drop.expect_tx.shared.b64 %x1, [%bar], 8",
           "arrive.relaxed.cluster.shared.b64 %x1, [%bar], 2",
           "arrive.noComplete.shared.b64 %x1, [%bar], 1",
           "arrive.expect_tx.release.cluster.b64 %x1, [%x0], 0",
           "arrive.shared.b64 %x1, [%bar]",
       }) {
    body += Format("mbarrier.{};\n", step);
    if (step.find("noComplete") != std::string_view::npos) {
      note("mbarrier.pending_count.b64 %r0, %x1;");
    }
    for (const std::string_view test :
         {"test_wait.shared.b64 %p0, [%bar], %x1",
          "test_wait.parity.acquire.cta.b64 %p0, [%x0], 0",
          "try_wait.parity.shared.b64 %p0, [%bar], 1, 100"}) {
      note(Format("mbarrier.{};\nselp.u32 %r0, 1, 0, %p0;", test));
    }
  }
  return TileCase("mbarrier.states", body + "DONE:\n");
}

// Passes a value round a cluster, guarded by arrivals on the next block.
GeneratedKernel RemoteArrival() {
  return TileCase("mbarrier.remote", R"(
@%first st.shared::cluster.b32 [%r14+8], %block;
@%first mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r15];
WAIT:
mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 %p0, [%bar], 0;
@!%p0 bra WAIT;
ld.shared.b32 %r0, [%tile+8];
mad.lo.u32 %r1, %tid0, 4, %tile;
st.shared.b32 [%r1+256], %r0;
)",
                  {.cluster = 4});
}

void AddBulkCopies(std::vector<GeneratedKernel>& cases) {
  const std::string wait = AwaitPhase("%bar", 0);
  for (const std::string_view space : {"shared::cta", "shared::cluster"}) {
    cases.push_back(TileCase(
        Format("cp.async.bulk.{}.global", space),
        Expect(1040) +
            Format(
                "@%first cp.async.bulk.prefetch.L2.global [%in+2064], 1040;\n"
                "@%first cp.async.bulk.{}.global{} [%tile+48], [%in+2064], "
                "1040, [%bar];\n",
                space, kOnBarrier) +
            wait));
  }
  cases.push_back(TileCase("cp.async.bulk.global.shared::cta", R"(
mad.lo.u32 %r0, %tid0, 16, %tile;
mad.wide.u32 %x0, %tid0, 32, %out;
cp.async.bulk.global.shared::cta.bulk_group [%x0+2048], [%r0], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
st.shared.b32 [%r0], %tid0;
cp.async.bulk.wait_group 0;
)"));
  cases.push_back(
      TileCase("cp.async.bulk.shared::cluster.shared::cta",
               Expect(512) +
                   Format("@%first cp.async.bulk.shared::cluster.shared::cta{} "
                          "[%r14+1024], [%tile+16], 512, [%r15];\n",
                          kOnBarrier) +
                   wait,
               {.cluster = 2}));
  cases.push_back(TileCase(
      "cp.async.bulk.multicast",
      Expect(1024) +
          Format(".reg .b16 %mask;\nmov.b16 %mask, 15;\n"
                 "mad.lo.u32 %r0, %block, 256, %tile;\n"
                 "@%first cp.async.bulk.shared::cluster.global{}"
                 ".multicast::cluster [%r0], [%in+2048], 256, [%bar], %mask;\n",
                 kOnBarrier) +
          wait,
      {.cluster = 4}));
}

constexpr std::array<std::string_view, 12> kClusterReductions = {
    "add.s32", "add.u32", "add.u64", "min.s32", "min.u32", "max.s32",
    "max.u32", "inc.u32", "dec.u32", "and.b32", "or.b32",  "xor.b32"};

void AddReductions(std::vector<GeneratedKernel>& cases) {
  std::vector<std::string_view> global = {
      "add.noftz.f16", "add.noftz.bf16", "add.f32",  "add.f64", "min.f16",
      "max.f16",       "min.bf16",       "max.bf16", "min.s64", "max.s64",
      "min.u64",       "max.u64",        "and.b64",  "or.b64",  "xor.b64"};
  global.insert(global.end(), kClusterReductions.begin(),
                kClusterReductions.end());
  for (const std::string_view operation : global) {
    const std::string instruction = Format(
        "cp.reduce.async.bulk.global.shared::cta.bulk_group.{}", operation);
    cases.push_back(TileCase(
        instruction,
        Format("@%first {} [%out+2048], [%tile], 2048;\n"
               "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n",
               instruction),
        {.values = operation.substr(operation.rfind('.') + 1)}));
  }
  for (const std::string_view operation : kClusterReductions) {
    std::string instruction =
        Format("cp.reduce.async.bulk.shared::cluster.shared::cta{}.{}",
               kOnBarrier, operation);
    cases.push_back(
        TileCase(instruction,
                 Format("{}@%first {} [%r14+1024], [%tile], 1024, [%r15];\n{}",
                        Expect(1024), instruction, AwaitPhase("%bar", 0)),
                 {.cluster = 2}));
    const bool wide = operation.ends_with("64");
    instruction = Format("red.async.relaxed.cluster.shared::cluster{}.{}",
                         kOnBarrier, operation);
    cases.push_back(
        TileCase(instruction,
                 Format(R"({}{}ld.global.b64 %x1, [%x0];
cvt.u32.u64 %r1, %x1;
mad.lo.u32 %r0, %tid0, 16, %r14;
{} [%r0], {}, [%r15];
{})",
                        Expect(wide ? 512 : 256), ChunkAddresses(), instruction,
                        wide ? "%x1" : "%r1", AwaitPhase("%bar", 0)),
                 {.cluster = 2}));
  }
}

void AddAsyncStores(std::vector<GeneratedKernel>& cases) {
  struct Form {
    std::string_view type, value;
    int bytes;
  };
  for (const auto& [type, value, bytes] :
       {Form{"u32", "%r1", 4}, Form{"b64", "%x1", 8},
        Form{"v2.b32", "{%r1, %r2}", 8}, Form{"v2.b64", "{%x1, %x2}", 16},
        Form{"v4.b32", "{%r1, %r2, %r3, %r4}", 16}}) {
    const std::string instruction =
        Format("st.async.weak.shared::cluster{}.{}", kOnBarrier, type);
    cases.push_back(
        TileCase(instruction,
                 Format(R"({}{}ld.global.v4.b32 {{%r1, %r2, %r3, %r4}}, [%x0];
ld.global.v2.b64 {{%x1, %x2}}, [%x0+16];
mad.lo.u32 %r0, %tid0, 16, %r14;
{} [%r0], {}, [%r15];
{})",
                        Expect(64 * bytes), ChunkAddresses(), instruction,
                        value, AwaitPhase("%bar", 0)),
                 {.cluster = 2}));
  }
}

// Hints change no result.
GeneratedKernel Hints() {
  return TileCase("hints", R"(
setmaxnreg.dec.sync.aligned.u32 24;
prefetch.global.L1 [%in];
prefetch.global.L2::evict_last [%in+128];
prefetch.L2 [%in+1000000000];
prefetchu.L1 [%in];
applypriority.global.L2::evict_normal [%in], 128;
createpolicy.range.global.L2::evict_last.L2::evict_first.b64 %x0, [%in], 128, 256;
fence.proxy.alias;
fence.proxy.async.global;
fence.proxy.async.shared::cta;
griddepcontrol.launch_dependents;
griddepcontrol.wait;
)",
                  {.threads = 128});
}

}  // namespace

std::vector<GeneratedKernel> AsyncCopyCases() {
  std::vector<GeneratedKernel> cases = {BarrierStates(), RemoteArrival(),
                                        Hints()};
  AddCpAsync(cases);
  AddBulkCopies(cases);
  AddReductions(cases);
  AddAsyncStores(cases);
  return cases;
}

}  // namespace mgpu::recorded
