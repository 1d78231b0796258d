#include "sim/kernel/launch_arguments.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>

namespace mgpu::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <typename T = void>
T* At(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

class CopyArgumentsTest : public testing::Test {
 protected:
  // Returns the message of the failure, if there is one.
  std::string Copy(void** params, void** extra) {
    constexpr ArgumentPlace kPlaces[] = {{0, 4}, {8, 4}};
    const Status status =
        CopyArguments("k", {.params = params, .extra = extra}, kPlaces,
                      std::as_writable_bytes(std::span(copied_)));
    return status ? "" : status.error().Text();
  }

  std::array<int, 3> given_ = {1, 2, 3};
  size_t size_ = sizeof(given_);
  std::array<int, 3> copied_ = {};
};

TEST_F(CopyArgumentsTest, PutsEachInItsPlace) {
  void* params[] = {&given_[2], &given_[1]};
  EXPECT_EQ(Copy(params, nullptr), "");
  EXPECT_THAT(copied_, ElementsAre(3, 0, 2));
  void* extra[] = {At(1), &given_, At(2), &size_, nullptr};
  EXPECT_EQ(Copy(nullptr, extra), "");
  EXPECT_EQ(copied_, given_);
}

TEST_F(CopyArgumentsTest, RefusesWildParams) {
  void* params[] = {&given_, At(64)};
  EXPECT_THAT(Copy(params, nullptr), HasSubstr("argument 1 is at 0x40"));
  EXPECT_THAT(Copy(At<void*>(64), nullptr), HasSubstr("argument 0 is null"));
  EXPECT_THAT(Copy(nullptr, nullptr), HasSubstr("argument 0 is null"));
}

TEST_F(CopyArgumentsTest, RefusesAWildExtra) {
  EXPECT_THAT(Copy(nullptr, At<void*>(64)), HasSubstr("cannot be read"));
  void* wild_buffer[] = {At(1), At(64), At(2), &size_, nullptr};
  EXPECT_THAT(Copy(nullptr, wild_buffer), HasSubstr("does not give the 12"));
  void* wild_size[] = {At(1), &given_, At(2), At(64), nullptr};
  EXPECT_THAT(Copy(nullptr, wild_size), HasSubstr("does not give the 12"));
}

}  // namespace
}  // namespace mgpu::sim
