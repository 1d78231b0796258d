#include "runtime/image/image.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/image/sample.h"
#include "support/guarded_bytes.h"

namespace mgpu {
namespace {

using testing::HasSubstr;

template <typename... Fields>
std::string Bytes(const Fields&... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof(fields)) +
          ...);
}

std::string ElfFor(uint16_t machine) {
  std::string elf = SampleImage("fill.cubin");
  std::memcpy(&elf[offsetof(Elf64_Ehdr, e_machine)], &machine, sizeof(machine));
  return elf;
}

std::string Bundle() {
  return "__CLANG_OFFLOAD_BUNDLE__" +
         Bytes(uint64_t{1}, uint64_t{59}, uint64_t{4}, uint64_t{3}) + "hipcode";
}

std::string Refusal(const void* data, size_t size_hint = 0) {
  const Result<Image> image = InspectImage(data, size_hint);
  return image ? "accepted" : image.error().Text();
}

void ExpectFound(const std::string& bytes, ImageFormat format) {
  SCOPED_TRACE(Describe(format));
  const GuardedBytes exact(bytes);
  std::string followed = bytes + "more bytes";
  for (const size_t hint : {size_t{0}, size_t{5}, bytes.size(), SIZE_MAX}) {
    for (const char* data : {exact.data(), followed.data()}) {
      const Result<Image> image = InspectImage(data, hint);
      ASSERT_TRUE(image) << image.error().Text();
      EXPECT_EQ(image->format, format);
      EXPECT_EQ(image->bytes, bytes);
    }
  }
}

TEST(ImageTest, FindsTheExtentWhateverTheSizeHint) {
  ExpectFound(SampleImage("zstd.fatbin"), ImageFormat::kFatbin);
  ExpectFound(SampleImage("fill.cubin"), ImageFormat::kCubin);
  ExpectFound(ElfFor(EM_AMDGPU), ImageFormat::kAmdCodeObject);
  ExpectFound(Bundle(), ImageFormat::kOffloadBundle);
  ExpectFound("CCOB" + Bytes(uint16_t{2}, uint16_t{1}, uint32_t{14}) + "zz",
              ImageFormat::kOffloadBundle);
  ExpectFound("BC\xC0\xDE", ImageFormat::kBitcode);
}

TEST(ImageTest, TextEndsAtItsNul) {
  const std::string text(10000, 'x');
  const GuardedBytes terminated(text + '\0');
  EXPECT_EQ(InspectImage(terminated.data())->bytes, text);
  EXPECT_THAT(Refusal(GuardedBytes(text).data()), HasSubstr("ends in a NUL"));
}

TEST(ImageTest, EveryPrefixIsCalledTruncated) {
  for (const std::string& bytes :
       {SampleImage("plain.fatbin"), SampleImage("fill.cubin"), Bundle()}) {
    for (size_t size = 1; size < bytes.size(); ++size) {
      const GuardedBytes prefix(std::string_view(bytes).substr(0, size));
      ASSERT_THAT(Refusal(prefix.data(), size), HasSubstr("truncated")) << size;
    }
  }
}

TEST(ImageTest, FollowsARegistrationWrapper) {
  const std::string fatbin = SampleImage("lz4.fatbin");
  const std::string wrapper =
      Bytes(uint32_t{0x466243B1}, uint32_t{1}, fatbin.data());
  EXPECT_EQ(InspectImage(wrapper.data())->bytes, fatbin);
}

TEST(ImageTest, NamesWhatIsNoImage) {
  EXPECT_THAT(Refusal(nullptr), HasSubstr("null"));
  EXPECT_THAT(Refusal(GuardedBytes("").data()), HasSubstr("not readable"));
  EXPECT_THAT(Refusal(reinterpret_cast<void*>(-8)), HasSubstr("not readable"));
  EXPECT_THAT(Refusal(""), HasSubstr("empty"));
  EXPECT_THAT(Refusal("\x03\x02\x23\x08"), HasSubstr("03 02 23 08"));
  EXPECT_THAT(Refusal("\xFF\xFE/\0/\0"), HasSubstr("UTF-16"));
  EXPECT_THAT(Refusal("\xFE\xFF\0/\0/"), HasSubstr("UTF-16"));
  EXPECT_THAT(Refusal(ElfFor(EM_X86_64).data()), HasSubstr("machine 62"));
}

TEST(ImageTest, RefusesAClaimPastTheLimit) {
  for (const uint64_t claim : {kMaxImageBytes, UINT64_MAX}) {
    const std::string header =
        Bytes(uint32_t{0xBA55ED50}, uint16_t{1}, uint16_t{16}, claim);
    EXPECT_THAT(Refusal(header.data()), HasSubstr("limit is 2147483648"));
  }
}

}  // namespace
}  // namespace mgpu
