#include "runtime/driver/messages.h"

#include <string>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/driver/handles.h"
#include "runtime/driver/vendor.h"
#include "runtime/finding.h"
#include "runtime/image/image.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::driver {
namespace {

std::string_view Describe(const HandleInfo& info) {
  switch (info.type) {
    case HandleType::kStream:
      return info.pooled ? "a destroyed stream" : "a stream";
    case HandleType::kEvent:
      return info.pooled ? "a destroyed event" : "an event";
    case HandleType::kModule:
      return info.pooled ? "an unloaded module" : "a module";
    case HandleType::kForeign:
      break;
  }
  return "a foreign handle";
}

std::string Describe(const Dim3& size) {
  return Format("{}x{}x{}", size.x, size.y, size.z);
}

}  // namespace

Failure WrongHandle(const void* handle, const HandleInfo& found,
                    HandleType wanted) {
  const bool destroyed = found.pooled && found.type != HandleType::kModule;
  return Fail(Kind::kInvalidHandle, "{} is {}, where {} is needed", handle,
              Describe(found), Describe(HandleInfo{wanted}))
      .WithAdvice(destroyed
                      ? "MLIR emits this for an event token with two uses, "
                        "and for a gpu.wait on two tokens of one stream."
                      : "");
}

Failure WrongVendor(ImageFormat format, Vendor wanted, Vendor in_use) {
  return Fail(Kind::kUnsupported,
              "the module is {}, which is for an {} GPU, and an earlier call "
              "has started the program on an {} GPU",
              mgpu::Describe(format), NameOf(wanted), NameOf(in_use))
      .WithAdvice(Format("Set MGPU_BACKEND to {}.",
                         wanted == Vendor::kNvidia ? "cuda or sim" : "hip"));
}

Failure ExplainLaunch(const Error& error, const LaunchConfig& config) {
  return InContext(
      Format(
          "cannot launch {} blocks of {} threads{} with {} bytes of dynamic "
          "shared memory",
          Describe(config.grid), Describe(config.block),
          config.cluster ? " in clusters of " + Describe(*config.cluster) : "",
          config.shared_bytes),
      error);
}

Finding StreamAsEvent(const Error& error) {
  return FindingOf(
      Failure(error)
          .WithAdvice(
              "MLIR emits this when a token crosses scf.for, a function "
              "argument or an async.yield. Wait for the token before it "
              "crosses.")
          .value());
}

}  // namespace mgpu::driver
