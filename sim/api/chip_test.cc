// What each chip refuses.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/image/ptxas.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/api/simulator.h"
#include "support/file.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Kernel {
  std::string_view target = "sm_80";
  std::string_view directives;
  std::string_view body;  // It has a word at %out, and a register %r.
};

class ChipTest : public ::testing::Test {
 protected:
  // Returns the refusal, or "ok".
  std::string Run(const Kernel& kernel, LaunchConfig config, int launches = 1) {
    const Status status = Launch(kernel, config, launches);
    return status ? "ok" : status.error().Text();
  }

  Status Launch(const Kernel& kernel, LaunchConfig config, int launches) {
    const std::string ptx = Format(
        ".version 8.0 .target {} .address_size 64 .entry k(.param .u64 out) {} "
        "{{ .reg .b64 %out; .reg .b32 %r; ld.param.u64 %out, [out]; {} }}",
        kernel.target, kernel.directives, kernel.body);
    MGPU_ASSIGN_OR_RETURN(const auto gpu,
                          CreateSimulator({options_, findings_}));
    MGPU_ASSIGN_OR_RETURN(MgpuModule module, gpu->LoadModule({ptx.c_str()}));
    MgpuStream stream = gpu->CreateStream().value();
    void* out = gpu->Allocate(4, false, stream).value();
    std::array<void*, 1> params = {&out};
    config.params = params.data();
    for (int i = 0; i < launches; ++i) {
      MGPU_RETURN_IF_ERROR(
          gpu->Launch(gpu->GetFunction(module, "k").value(), config, stream));
    }
    return gpu->SynchronizeStream(stream);
  }

  Options options_{.threads = 1};
  CollectingSink findings_;
};

TEST_F(ChipTest, TheTargetChoosesTheLimitOfSharedMemory) {
  for (const auto& [target, kib] : {std::pair{"sm_35", 48},
                                    {"sm_50", 48},
                                    {"sm_70", 96},
                                    {"sm_75", 64},
                                    {"sm_80", 163},
                                    {"sm_86", 99},
                                    {"sm_89", 99},
                                    {"sm_90a", 227},
                                    {"sm_100", 227}}) {
    EXPECT_EQ(Run({target}, {.shared_bytes = kib << 10}), "ok") << target;
    EXPECT_THAT(Run({target}, {.shared_bytes = (kib << 10) + 1}),
                AllOf(HasSubstr("shared memory"), HasSubstr("MGPU_CHIP")))
        << target;
  }
}

TEST_F(ChipTest, ClustersNeedSm90) {
  const LaunchConfig pairs = {.grid = {2}, .cluster = Dim3{2}};
  EXPECT_THAT(Run({}, pairs), HasSubstr("sm_80 has no clusters"));
  EXPECT_THAT(Run({.body = "mov.u32 %r, %clusterid.x;"}, {}),
              HasSubstr("needs .target sm_90"));
  EXPECT_EQ(
      Run({.target = "sm_90", .body = "mov.u32 %r, %clusterid.x;"}, pairs),
      "ok");
  options_.chip = "sm_90";
  EXPECT_EQ(Run({}, pairs), "ok");
}

TEST_F(ChipTest, AModifierMayBeTooNewForTheTarget) {
  constexpr char kScoped[] = "atom.sys.exch.b32 %r, [%out], 1;";
  EXPECT_THAT(Run({"sm_52", "", kScoped}, {}),
              HasSubstr("needs .target sm_60"));
  EXPECT_EQ(Run({"sm_60", "", kScoped}, {}), "ok");
  constexpr char kHinted[] = "ld.global.L2::256B.u32 %r, [%out];";
  EXPECT_THAT(Run({"sm_75", "", kHinted}, {}),
              HasSubstr("needs .target sm_80"));
  EXPECT_EQ(Run({"sm_80", "", kHinted}, {}), "ok");
}

TEST_F(ChipTest, ANamedChipRunsOnlyWhatItsDriverWouldLoad) {
  options_.chip = "sm_86";
  EXPECT_EQ(Run({"sm_80"}, {}), "ok");
  EXPECT_THAT(Run({"sm_80"}, {.shared_bytes = 100 << 10}),
              HasSubstr("chip is sm_86"));
  EXPECT_THAT(Run({"sm_89"}, {}), HasSubstr("sm_86 cannot run"));
  options_.chip = "sm_90";
  EXPECT_EQ(Run({"sm_90a"}, {}), "ok");
  options_.chip = "sm_103";
  EXPECT_EQ(Run({"sm_100f"}, {}), "ok");
  EXPECT_THAT(Run({"sm_90a"}, {}), HasSubstr("sm_103 cannot run"));
  options_.chip = "sm_85";
  EXPECT_THAT(Run({}, {}), HasSubstr("not one of: sm_50"));
}

TEST_F(ChipTest, ALaunchMustNotPassAKnownSize) {
  const Kernel kernel = {
      .directives =
          R"(.pragma "known_grid_size 2 3 1", "known_block_size 8 4 1";)"};
  EXPECT_EQ(Run(kernel, {.grid = {2, 3}, .block = {8, 4}}), "ok");
  EXPECT_THAT(Run(kernel, {.grid = {3, 2}, .block = {8, 4}}),
              HasSubstr("known_grid_size of 2 x 3 x 1"));
  EXPECT_THAT(Run(kernel, {.grid = {2, 3}, .block = {32}}),
              HasSubstr("known_block_size of 8 x 4 x 1"));
}

class RegistersTest : public ChipTest {
 protected:
  RegistersTest() {
    for (const std::string& directory : {toolkit_, toolkit_ + "/bin"})
      mkdir(directory.c_str(), 0700);
    setenv("CUDA_ROOT", toolkit_.c_str(), /*overwrite=*/1);
  }
  ~RegistersTest() override { unsetenv("CUDA_ROOT"); }

  // It notes the chip of each call.
  void InstallPtxas(std::string_view script) {
    ASSERT_TRUE(WriteFile(log_, ""));
    ASSERT_TRUE(WriteFile(
        ptxas_, Format("#!/bin/sh\necho $3 >>'{}'\n{}\n", log_, script)));
    ASSERT_EQ(chmod(ptxas_.c_str(), 0700), 0);
  }

  void InstallPtxasThatUses(int registers) {
    InstallPtxas(Format(R"(grep -q 'entry k(' "$8" || exit 1
echo "ptxas info    : Compiling entry function '$5' for '$3'" >&2
echo "ptxas info    : Used {} registers, used 0 barriers" >&2)",
                        registers));
  }

  const std::string toolkit_ = ::testing::TempDir() + "toolkit";
  const std::string ptxas_ = toolkit_ + "/bin/ptxas";
  const std::string log_ = toolkit_ + "/log";
};

TEST_F(RegistersTest, ABlockMustFitInWholeUnits) {
  InstallPtxasThatUses(64);
  EXPECT_EQ(Run({}, {.block = {1024}}), "ok");
  InstallPtxasThatUses(65);
  EXPECT_EQ(Run({}, {.block = {896}}), "ok");
  EXPECT_THAT(
      Run({}, {.block = {897}}),
      AllOf(HasSubstr("needs 65 registers"), HasSubstr("at most 896 threads")));
  EXPECT_THAT(Run({.directives = ".maxnreg 72"}, {.block = {1024}}),
              HasSubstr("needs 65 registers"));
}

TEST_F(RegistersTest, PtxasIsAskedOnceAndOnlyIfItCouldMatter) {
  InstallPtxasThatUses(32);
  EXPECT_EQ(Run({}, {.block = {256}}), "ok");
  for (const char* bound : {".maxntid 1024", ".reqntid 1024", ".maxnreg 64"}) {
    EXPECT_EQ(Run({.directives = bound}, {.block = {1024}}), "ok");
  }
  EXPECT_EQ(ReadFile(log_).value(), "");
  options_.chip = "sm_90";
  EXPECT_EQ(Run({}, {.block = {257}}, /*launches=*/3), "ok");
  EXPECT_EQ(Run({"sm_90a"}, {.block = {257}}), "ok");
  EXPECT_EQ(ReadFile(log_).value(), "sm_90\nsm_90a\n");
}

TEST_F(RegistersTest, ANoteSaysOnceThatALargeKernelWentUnchecked) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  InstallPtxas("exit 1");
  std::string body = ".reg .b32 %v<70>;";
  for (int i = 0; i < 70; ++i) body += Format("mov.b32 %v{}, 0;", i);
  const auto run = [&](std::string_view body, uint32_t threads) {
    Run({.body = body}, {.block = {threads}}, /*launches=*/2);
    _exit(0);
  };
  const auto exits = ::testing::ExitedWithCode(0);
  EXPECT_EXIT(run(body, 1024), exits, "^[^\n]*not checked[^\n]*ptxas[^\n]*\n$");
  EXPECT_EXIT(run(body, 512), exits, "^$");
  EXPECT_EXIT(run("", 1024), exits, "^$");
}

TEST_F(RegistersTest, APtxasThatFailsOrHangsRefusesNothing) {
  InstallPtxas("echo 'ptxas fatal   : Unsupported gpu architecture'; exit 1");
  EXPECT_EQ(Run({}, {.block = {1024}}), "ok");
  InstallPtxas("exec tail -f /dev/null");
  EXPECT_FALSE(
      CountRegisters(ptxas_, "", "k", "sm_80", std::chrono::milliseconds(1)));
}

}  // namespace
}  // namespace mgpu::sim
