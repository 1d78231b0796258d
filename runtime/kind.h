// The kinds of finding, and the exit codes that they lead to.

#ifndef MGPU_RUNTIME_KIND_H_
#define MGPU_RUNTIME_KIND_H_

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace mgpu {

// docs/reference/findings.md describes each.
enum class Kind {
  kRace,
  kKernelRace,
  kUseAfterFree,
  kOutOfBounds,
  kMisaligned,
  kUninitializedRead,
  kInvalidHandle,
  kInvalidArgument,
  kHostMemoryAccess,
  kDeviceMemoryAccess,
  kDeadlock,
  kDivergence,
  kArithmetic,
  kDeviceAssert,
  kOutOfMemory,
  kUnsupported,
  kUnawaitedWork,
  kUnrecordedEvent,
  kLeak,
  kUnfinishedKernel,
  kDriverError,  // A driver's failure that no other kind covers.
};

// The names in messages, reports and suppressions, in the order of `Kind`.
inline constexpr std::array<std::string_view, 21> kKindNames = {
    "race",
    "kernel-race",
    "use-after-free",
    "out-of-bounds",
    "misaligned",
    "uninitialized-read",
    "invalid-handle",
    "invalid-argument",
    "host-memory-access",
    "device-memory-access",
    "deadlock",
    "divergence",
    "arithmetic",
    "device-assert",
    "out-of-memory",
    "unsupported",
    "unawaited-work",
    "unrecorded-event",
    "leak",
    "unfinished-kernel",
    "driver-error",
};
static_assert(kKindNames.size() == static_cast<size_t>(Kind::kDriverError) + 1);

constexpr std::string_view KindName(Kind kind) {
  return kKindNames[static_cast<size_t>(kind)];
}

constexpr std::optional<Kind> KindNamed(std::string_view name) {
  for (size_t i = 0; i < kKindNames.size(); ++i) {
    if (kKindNames[i] == name) return static_cast<Kind>(i);
  }
  return std::nullopt;
}

// Whether no program can go on after it, whatever MGPU_CHECK says.
constexpr bool AlwaysEndsTheProcess(Kind kind) {
  return kind == Kind::kDeadlock || kind == Kind::kDeviceMemoryAccess ||
         kind == Kind::kUnsupported;
}

inline constexpr int kExitUsage = 2;
inline constexpr int kExitFinding = 66;
inline constexpr int kExitUnsupported = 69;

}  // namespace mgpu

#endif  // MGPU_RUNTIME_KIND_H_
