// Writing from inside somebody else's process.

#ifndef MGPU_RUNTIME_REPORT_OUTPUT_H_
#define MGPU_RUNTIME_REPORT_OUTPUT_H_

#include <string_view>

namespace mgpu {

// Writes to standard error, after what the program has printed so far.
void PrintToStderr(std::string_view text);

// Says that a checker has run out of room, and what goes `unchecked`: a clause,
// which lives for ever. Each is said once in a process. Thread-safe.
void NoteUnchecked(std::string_view unchecked);

// Flushes the program's output and ends the process, without running its exit
// handlers: they might call back into the code that is failing.
[[noreturn]] void FlushAndExit(int code);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_OUTPUT_H_
