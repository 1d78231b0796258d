// `mgpu explore`: runs a program under many schedules.

#ifndef MGPU_TOOLS_EXPLORE_EXPLORE_H_
#define MGPU_TOOLS_EXPLORE_EXPLORE_H_

#include <cstdint>
#include <cstdio>
#include <string>

#include "runtime/result.h"
#include "tools/explore/shard.h"
#include "tools/program/program.h"

namespace mgpu::tools {

struct ExploreOptions {
  static constexpr double kDefaultTimeout = 60;

  int runs = 200;  // The most schedules to try, in all shards together.
  double timeout_seconds = kDefaultTimeout;  // After this, a run has hung.
  int jobs = 0;        // Runs at a time. 0: one for each core.
  uint64_t seed = 0;   // Of the first random schedule.
  std::string replay;  // If set, the one schedule to compare with eager.
  Shard shard;
  const char* command = "explore";  // As the verdict names it.
  std::FILE* out = stdout;          // For the verdict.
  std::FILE* terminal = stderr;     // For a progress bar, if it is one.
};

// Fails, naming its flag, on a number that is out of range.
Status CheckExploreOptions(const ExploreOptions& options);

// Returns the command's exit code: 0 if every schedule gave what the eager one
// did, 69 if the program needs what is not supported, and otherwise 66.
// Fails if an option is wrong, or if the program cannot be run.
Result<int> Explore(const Program& program, const ExploreOptions& options);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_EXPLORE_H_
