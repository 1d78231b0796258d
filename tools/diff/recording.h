// A side's answers in a text file, to compare with where that side is not.
//
// Each line has a case's name, a tab, and either `digest` or `bytes`, a space
// and that in hexadecimal. Lines that start with `#` are comments.

#ifndef MGPU_TOOLS_DIFF_RECORDING_H_
#define MGPU_TOOLS_DIFF_RECORDING_H_

#include <map>
#include <string>
#include <string_view>

#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "tools/diff/case.h"

namespace mgpu::tools::diff {

inline constexpr FileKind kRecordingKind = {"a recording",
                                            "# Recorded by mgpu diff with "};

// Returns the line for an answer that is no failure. A `compact` one has only
// the digest of exact results, and only the first of approximate ones.
std::string RecordingLine(std::string_view name, const Case& launch,
                          const Answer& answer, bool compact);

// Returns the first line of a recording, which says what its operands were.
std::string RecordingHeader(std::string_view operands);

// Returns the answers by their cases' names. Fails if the file is unreadable or
// malformed, or has other operands.
Result<std::map<std::string, Answer>> ReadRecording(const std::string& path,
                                                    std::string_view operands);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_RECORDING_H_
