#include "runtime/report/boundary.h"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

#include "runtime/kind.h"
#include "runtime/report/output.h"

namespace mgpu {
namespace {

// Valid while the caller's `catch` block lasts.
const char* DescribeException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "the host has no memory left";
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception of unknown type was thrown";
  }
}

}  // namespace

void EndAfterException(const char* where) {
  if (std::current_exception() == nullptr) throw;
  std::array<char, 512> line = {};
  std::snprintf(line.data(), line.size(),
                "mgpu: error: %.80s cannot go on: %.400s\n", where,
                DescribeException());
  PrintToStderr(line.data());
  FlushAndExit(kExitFinding);
}

}  // namespace mgpu
