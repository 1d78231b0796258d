#include "sim/exec/manual/table.h"

#include <gtest/gtest.h>

#include <string>

#include "tools/process/files.h"

namespace mgpu::sim::exec {
namespace {

TEST(ManualTest, ListsWhatTheDecoderHas) {
  const std::string page = tools::ReadFile(kManualPath).value();
  EXPECT_EQ(page, WithCurrentTables(page).value())
      << "Run: bazel run //sim/exec/manual:update";
}

}  // namespace
}  // namespace mgpu::sim::exec
