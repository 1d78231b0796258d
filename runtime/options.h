// The settings that the MGPU_* variables hold.

#ifndef MGPU_RUNTIME_OPTIONS_H_
#define MGPU_RUNTIME_OPTIONS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"

namespace mgpu {

enum class BackendChoice { kAuto, kSim, kCuda, kHip };
enum class CheckMode { kReport, kWarn, kError, kOff };
enum class Profile { kCuda, kHip, kStrict };
enum class Schedule { kEager, kLazy, kRandom };
enum class Simd { kAuto, kAvx512, kAvx2, kPortable };

// One call that is to fail.
struct Fault {
  enum class Site { kAlloc, kLoad, kLaunch, kDevice };
  Site site;
  uint64_t nth;  // From 1. A device is lost at its nth launch, copy or fill.

  bool operator==(const Fault&) const = default;
};

// `OptionTable` explains each field.
struct Options {
  BackendChoice backend = BackendChoice::kAuto;
  CheckMode check = CheckMode::kReport;
  Profile profile = Profile::kCuda;
  Schedule schedule = Schedule::kEager;
  uint64_t seed = 0;
  int threads = 0;  // 0: one per core that the process may use.
  Simd simd = Simd::kAuto;
  std::string chip;  // Such as "sm_90a". Empty: each module's own target.
  int devices = 2;
  uint64_t device_memory = uint64_t{16} << 30;  // Of each simulated device.
  bool instrumented = false;
  bool leaks = false;
  bool pool = true;
  bool log = false;
  int idle_ms = 100;
  std::vector<Fault> faults;
  std::string report;
  std::string trace;
  std::string suppressions;
  std::string symbolizer;
  std::string replay;
  std::string schedule_log;
};

struct OptionInfo {
  const char* variable;  // Such as "MGPU_DEVICE_MEMORY".
  const char* flag;      // Such as "--device-memory".
  const char* values;    // Such as "cuda|hip|strict" or "FILE".
  const char* help;
  // Parses `value` into its field. Words are read in any letter case.
  Status (*set)(std::string_view value, Options& options);
};

std::span<const OptionInfo> OptionTable();

// Reads every variable that is set and not empty. A wrong value fails with a
// message that names the variable and lists the right values.
Result<Options> OptionsFromEnvironment();

// `options.threads`, or the number of cores that the process may use.
int ThreadCount(const Options& options);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_OPTIONS_H_
