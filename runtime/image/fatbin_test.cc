#include "runtime/image/fatbin.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "runtime/image/sample.h"

namespace mgpu {
namespace {

using Compression = FatbinEntry::Compression;
using testing::HasSubstr;

TEST(FatbinTest, EveryCompressionGivesTheSameText) {
  std::vector<std::string> texts;
  for (const auto& [name, compression] :
       {std::pair("plain.fatbin", Compression::kNone),
        std::pair("lz4.fatbin", Compression::kLz4),
        std::pair("zstd.fatbin", Compression::kZstd)}) {
    const std::string fatbin = SampleImage(name);
    const auto entries = ListFatbinEntries(fatbin);
    for (const FatbinEntry& entry : entries.value()) {
      if (entry.sm != 80) continue;
      EXPECT_EQ(entry.content, FatbinEntry::Content::kPtx);
      EXPECT_EQ(entry.compression, compression);
      texts.push_back(Extract(entry).value());
    }
  }
  ASSERT_EQ(texts.size(), 3);
  EXPECT_THAT(texts[0], HasSubstr(".entry fill("));
  EXPECT_THAT(texts, testing::Each(texts[0]));
}

TEST(FatbinTest, ExtractsCubinsToo) {
  const std::string fatbin = SampleImage("cubin_only.fatbin");
  const FatbinEntry entry = ListFatbinEntries(fatbin).value().at(0);
  EXPECT_EQ(entry.content, FatbinEntry::Content::kCubin);
  EXPECT_THAT(Extract(entry).value(), testing::StartsWith("\177ELF"));
}

TEST(FatbinTest, RefusesAWrongOrHugeDecompressedSize) {
  for (const char* name : {"lz4.fatbin", "zstd.fatbin"}) {
    const std::string fatbin = SampleImage(name);
    const FatbinEntry entry = ListFatbinEntries(fatbin).value().back();
    for (const int error : {-1, 1}) {
      FatbinEntry wrong = entry;
      wrong.decompressed_bytes += error;
      EXPECT_THAT(Extract(wrong).error().message, HasSubstr("damaged"));
    }
    FatbinEntry huge = entry;
    huge.decompressed_bytes = kMaxDecompressedBytes + 1;
    EXPECT_THAT(Extract(huge).error().message, HasSubstr("limit is 268435456"));
  }
}

}  // namespace
}  // namespace mgpu
