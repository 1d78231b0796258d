#include "runtime/driver/messages.h"

#include <string>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/driver/handle_table.h"
#include "runtime/finding.h"
#include "runtime/format.h"
#include "runtime/result.h"

namespace mgpu::driver {
namespace {

std::string_view Describe(HandleType type) {
  switch (type) {
    case HandleType::kStream:
      return "a stream";
    case HandleType::kEvent:
      return "an event";
    case HandleType::kModule:
      return "a module";
    case HandleType::kPooledStream:
      return "a destroyed stream";
    case HandleType::kPooledEvent:
      return "a destroyed event";
    case HandleType::kPooledModule:
      return "an unloaded module";
    case HandleType::kForeign:
      break;
  }
  return "a foreign handle";
}

std::string Describe(const Dim3& size) {
  return Format("{}x{}x{}", size.x, size.y, size.z);
}

}  // namespace

Failure WrongHandle(const void* handle, HandleType found, HandleType wanted) {
  const bool destroyed =
      found == HandleType::kPooledStream || found == HandleType::kPooledEvent;
  return Fail(Kind::kInvalidHandle, "{} is {}, where {} is needed{}", handle,
              Describe(found), Describe(wanted),
              destroyed ? "\nMLIR emits this for an event token with two uses, "
                          "and for a gpu.wait on two tokens of one stream."
                        : "");
}

Failure Explain(const Error& error, const std::string& attempt) {
  return Fail(error.kind, "cannot {}: {}", attempt, error.message);
}

Failure ExplainLaunch(const Error& error, const LaunchConfig& config) {
  return Explain(
      error,
      Format(
          "launch {} blocks of {} threads{} with {} bytes of dynamic shared "
          "memory",
          Describe(config.grid), Describe(config.block),
          config.cluster ? " in clusters of " + Describe(*config.cluster) : "",
          config.shared_bytes));
}

Failure LaunchOutOfRange(const LaunchConfig& config) {
  return ExplainLaunch(
      {Kind::kInvalidArgument, "a size is negative or past 32 bits"}, config);
}

Finding StreamAsEvent(const Error& error) {
  return {.kind = error.kind,
          .summary = error.message,
          .notes = {{Format("in {}", CurrentCall().function), CurrentCall()}},
          .advice =
              "MLIR emits this when a token crosses scf.for, a function "
              "argument or an async.yield. Wait for the token before it "
              "crosses."};
}

}  // namespace mgpu::driver
