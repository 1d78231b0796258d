#include "sim/ptx/isa/manual/table.h"

#include <gtest/gtest.h>

#include <string>

#include "support/file.h"

namespace mgpu::sim::ptx {
namespace {

TEST(ManualTest, ListsWhatTheDecoderHas) {
  const std::string page = ReadFile(kManualPath).value();
  EXPECT_EQ(page, WithCurrentTables(page).value())
      << "Run: bazel run //sim/ptx/isa/manual:update";
}

}  // namespace
}  // namespace mgpu::sim::ptx
