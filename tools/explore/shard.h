// This process's part of a test that Bazel has split.

#ifndef MGPU_TOOLS_EXPLORE_SHARD_H_
#define MGPU_TOOLS_EXPLORE_SHARD_H_

#include <cstddef>

#include "runtime/result.h"

namespace mgpu::tools {

struct Shard {
  // Reads TEST_TOTAL_SHARDS and TEST_SHARD_INDEX, and touches the file that
  // TEST_SHARD_STATUS_FILE names, to tell Bazel so. Unsets them, or a
  // child that is a test would run only a part of itself: so call it before
  // other threads start.
  static Result<Shard> TakeFromEnvironment();

  bool Owns(size_t item) const { return item % count == index; }

  size_t index = 0;
  size_t count = 1;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_SHARD_H_
