#include "sim/ptx/loader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "runtime/image/guarded_bytes.h"
#include "runtime/image/sample.h"

namespace mgpu::ptx {
namespace {

using testing::HasSubstr;

TEST(LoaderTest, TakesTheNewestPtxThatTheDeviceRuns) {
  const auto module = LoadModule(SampleImage("zstd.fatbin").data()).value();
  EXPECT_EQ(module->target, "sm_90a");
  EXPECT_TRUE(module->FindFunction("fill"));
}

TEST(LoaderTest, AGarbageSizeChangesNothing) {
  for (const size_t size : {size_t{1}, size_t{100}, SIZE_MAX}) {
    EXPECT_TRUE(LoadModule(SampleImage("lz4.fatbin").data(), size));
    EXPECT_TRUE(LoadModule(".version 8.0 .target sm_80", size));
  }
}

TEST(LoaderTest, MachineCodeIsRefusedWithTheOptionThatWorks) {
  std::string amd = SampleImage("fill.cubin");
  amd[18] = static_cast<char>(224);
  for (const auto& [image, name] :
       {std::pair(SampleImage("fill.cubin"), "a cubin"),
        std::pair(SampleImage("cubin_only.fatbin"), "a cubin for sm_80"),
        std::pair(std::string("BC\xC0\xDE"), "bitcode"),
        std::pair(amd, "AMD")}) {
    const Error error = LoadModule(image.data(), image.size()).error();
    EXPECT_EQ(error.kind, Kind::kUnsupported);
    EXPECT_THAT(error.message, HasSubstr(name));
    EXPECT_THAT(error.message, HasSubstr("cubin-format=isa"));
  }
}

TEST(LoaderTest, ATruncatedFatbinIsCalledSoWhateverFollowsIt) {
  for (const char* name : {"plain.fatbin", "lz4.fatbin", "zstd.fatbin"}) {
    const std::string whole = SampleImage(name);
    for (const char filler : {'\0', '\xFF', 'x'}) {
      for (size_t size = 4; size < whole.size(); size += 7) {
        std::string cut = whole;
        std::fill(cut.begin() + size, cut.end(), filler);
        const auto module = LoadModule(GuardedBytes(cut).data(), size);
        if (module) {  // Only what is never read may have been lost.
          ASSERT_TRUE((*module)->FindFunction("fill")) << name << " " << size;
          continue;
        }
        ASSERT_EQ(module.error().kind, Kind::kInvalidArgument) << size;
        ASSERT_THAT(module.error().message, HasSubstr("truncated")) << size;
      }
    }
  }
}

}  // namespace
}  // namespace mgpu::ptx
