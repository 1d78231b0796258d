// What a trace says a program did, in the order of its calls.

#ifndef MGPU_TOOLS_TIMELINE_HISTORY_H_
#define MGPU_TOOLS_TIMELINE_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"

namespace mgpu::tools {

struct SourceLine {
  std::string file;
  uint32_t line = 0;  // 0 if unknown.
};

// Work, a record, a wait, or anything else that a finding names.
struct Step {
  uint64_t id = 0;      // Not 0.
  uint64_t awaits = 0;  // The step that this one waits for, or 0.
  std::string lane;     // Such as "stream #1" or "host thread 1".
  bool on_host = false;
  bool is_work = false;
  bool is_wait = false;
  bool has_finding = false;
  std::string label;
  SourceLine source;
};

struct TracedFinding {
  struct Note {
    std::string text;
    uint64_t step = 0;  // Or 0.
    SourceLine on_host;
    SourceLine in_kernel;
  };

  std::string kind;
  std::string severity;
  std::string headline;
  std::string advice;
  std::vector<Note> notes;
};

struct History {
  std::vector<Step> steps;
  size_t steps_left_out = 0;
  std::vector<TracedFinding> findings;
};

// Reads the text of a trace that MGPU_TRACE wrote; an empty one is a program
// that made no call. Keeps the last `most_steps` steps, and every one with a
// finding.
Result<History> ReadHistory(std::string_view trace, size_t most_steps);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_TIMELINE_HISTORY_H_
