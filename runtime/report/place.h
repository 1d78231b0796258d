// Turns code addresses into places in the user's source.

#ifndef MGPU_RUNTIME_REPORT_PLACE_H_
#define MGPU_RUNTIME_REPORT_PLACE_H_

#include <cstdint>
#include <string>

#include "runtime/call.h"

namespace mgpu {

// Any part may be unknown, and is then empty or 0.
struct Place {
  std::string file;  // Relative to the working directory if it lies inside.
  uint32_t line = 0;
  std::string function;
  std::string binary_offset;  // Such as "a.out+0x11d4".
};

// Where the call that returns to `return_address` was made: in a program, a
// library or code that LLVM compiled just in time. Lines come from the
// `llvm-symbolizer` that `UseSymbolizer` names, or else one on PATH; without
// one only exported functions are named. The first look-up is slow, and results
// are kept. Thread-safe.
const Place& PlaceOf(const void* return_address);

// Call it before the first look-up.
void UseSymbolizer(std::string program);

// "a.mlir:12", "main.c:12 in main" or "main (a.out+0x11d4)". Empty if nothing
// is known.
std::string Describe(const Place& place);

inline std::string DescribePlace(const Call& call) {
  return Describe(PlaceOf(call.return_address));
}

// `path` as a message should show it.
std::string DisplayPath(const std::string& path);

// The text of a file that debug information names. Empty unless that is a
// regular file that can be read: reading a pipe could hang.
std::string ReadSourceFile(const std::string& path);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_PLACE_H_
