#include "sim/ptx/parse/loader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "runtime/image/sample.h"
#include "support/guarded_bytes.h"

namespace mgpu::sim::ptx {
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
    EXPECT_THAT(error.Text(), HasSubstr(name));
    EXPECT_THAT(error.Text(), HasSubstr("cubin-format=isa"));
  }
}

TEST(LoaderTest, OtherLanguagesAreRefusedUnderTheirOwnNames) {
  using std::string_literals::operator""s;
  std::string intel = SampleImage("fill.cubin");
  intel[18] = static_cast<char>(205);
  const std::pair<std::string, const char*> images[] = {
      {"\x03\x02\x23\x07\0\0\1\0"s, "is SPIR-V,"},
      {"\x07\x23\x02\x03\0\1\0\0"s, "is SPIR-V,"},
      {"; Version: 1.0\n  OpCapability Kernel\n", "SPIR-V assembly"},
      {"\t.text\n\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"\n",
       "AMD assembly"},
      {"// A kernel.\nk:\n\ts_endpgm\n", "AMD assembly"},
      {"target triple = \"nvptx64-nvidia-cuda\"\n", "LLVM IR"},
      {"\xDE\xC0\x17\x0B", "LLVM bitcode"},
      {intel, "an Intel GPU binary"},
  };
  for (const auto& [image, name] : images) {
    for (const size_t size : {size_t{0}, image.size()}) {
      const Error error = LoadModule(image.data(), size).error();
      EXPECT_EQ(error.kind, Kind::kUnsupported);
      EXPECT_THAT(error.Text(), HasSubstr(name));
    }
  }
  EXPECT_TRUE(
      LoadModule("// s_endpgm\n/* OpCapability */ .version 8.0 .target sm_80"));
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
        ASSERT_THAT(module.error().Text(), HasSubstr("truncated")) << size;
      }
    }
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
