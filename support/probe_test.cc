#include "support/probe.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/guarded_bytes.h"

namespace mgpu {
namespace {

TEST(ProbeTest, StopsAtTheFirstBadByteAndChangesNothing) {
  for (const uint64_t size : {1, 4097, 100000}) {
    const std::string text(size, 'x');
    const GuardedBytes bytes(text);
    errno = EDOM;
    for (const uint64_t asked : {size, size + 1, UINT64_MAX}) {
      EXPECT_EQ(ReadableBytes(bytes.data(), asked), size);
      EXPECT_EQ(WritableBytes(bytes.data(), asked), size);
    }
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(std::string_view(bytes.data(), size), text);
  }
}

TEST(ProbeTest, ConstantsAreOnlyReadable) {
  static constexpr char kConstant[] = "text";
  EXPECT_EQ(ReadableBytes(kConstant, 4), 4);
  EXPECT_EQ(WritableBytes(const_cast<char*>(kConstant), 4), 0);
}

TEST(ProbeTest, NullIsNeither) {
  EXPECT_EQ(ReadableBytes(nullptr, 1), 0);
  EXPECT_EQ(WritableBytes(nullptr, 1), 0);
}

}  // namespace
}  // namespace mgpu
