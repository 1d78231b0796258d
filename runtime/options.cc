#include "runtime/options.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <optional>

#include "support/number.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

std::optional<uint64_t> ParseWhole(std::string_view text) {
  return text.starts_with("0x") ? ParseNumber<uint64_t>(text.substr(2), 16)
                                : ParseNumber<uint64_t>(text);
}

std::string Normalize(std::string_view value) { return Lowercase(Trim(value)); }

// The position of `value` in `words`, which is like "cuda|hip|strict".
Result<int> IndexOfWord(std::string_view value, std::string_view words) {
  const std::vector<std::string_view> choices = Split(words, '|');
  const auto match = std::ranges::find(choices, Normalize(value));
  if (match == choices.end()) {
    return Fail(Kind::kInvalidArgument, "{} is not one of: {}", Quote(value),
                Join(choices, ", "));
  }
  return static_cast<int>(match - choices.begin());
}

// These lists are in the order of their enumerations.
constexpr char kBackends[] = "auto|sim|cuda|hip";
constexpr char kChecks[] = "report|warn|error|off";
constexpr char kProfiles[] = "cuda|hip|strict";
constexpr char kSchedules[] = "eager|lazy|random";
constexpr char kSimds[] = "auto|avx512|avx2|portable";
constexpr char kFaultSites[] = "alloc|load|launch|device";

template <auto kField, const char* kWords>
Status SetWord(std::string_view value, Options& options) {
  MGPU_ASSIGN_OR_RETURN(const int index, IndexOfWord(value, kWords));
  options.*kField =
      static_cast<std::remove_cvref_t<decltype(options.*kField)>>(index);
  return {};
}

template <auto kField>
Status SetSwitch(std::string_view value, Options& options) {
  MGPU_ASSIGN_OR_RETURN(const int index,
                        IndexOfWord(value, "0|1|off|on|false|true|no|yes"));
  options.*kField = index % 2 == 1;
  return {};
}

template <auto kField, uint64_t kMin, uint64_t kMax>
Status SetNumber(std::string_view value, Options& options) {
  const std::optional<uint64_t> number = ParseWhole(Normalize(value));
  if (!number || *number < kMin || *number > kMax) {
    return Fail(Kind::kInvalidArgument,
                "{} is not a whole number from {} to {}", Quote(value), kMin,
                kMax);
  }
  options.*kField = *number;
  return {};
}

template <auto kField>
Status SetText(std::string_view value, Options& options) {
  options.*kField = value;
  return {};
}

Status SetDeviceMemory(std::string_view value, Options& options) {
  constexpr uint64_t kLargest = uint64_t{1} << 40;
  const std::string text = Normalize(value);
  const size_t digits =
      std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> number =
      ParseWhole(std::string_view(text).substr(0, digits));
  const std::string_view suffix = Trim(std::string_view(text).substr(digits));
  const Result<int> unit =
      IndexOfWord(suffix, "|b|byte|k|kb|kib|m|mb|mib|g|gb|gib|t|tb|tib");
  const int shift = unit.value_or(0) / 3 * 10;
  if (!number || !unit || *number == 0 || *number > kLargest >> shift) {
    return Fail(Kind::kInvalidArgument,
                "{} is not a size from 1 byte to 1T, such as 4096, 512M or 16G",
                Quote(value));
  }
  options.device_memory = *number << shift;
  return {};
}

Status SetChip(std::string_view value, Options& options) {
  const std::string name = Normalize(value);
  std::string_view number = name;
  if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
  if (!number.starts_with("sm_") ||
      ParseNumber<uint8_t>(number.substr(3)).value_or(0) == 0) {
    return Fail(Kind::kInvalidArgument,
                "{} is not an NVIDIA chip such as sm_80 or sm_90a",
                Quote(value));
  }
  options.chip = name;
  return {};
}

Status SetFaults(std::string_view value, Options& options) {
  options.faults.clear();
  for (const std::string_view item : Split(value, ',')) {
    const size_t colon = item.find_first_of(":=");
    const Result<int> site = IndexOfWord(item.substr(0, colon), kFaultSites);
    const std::optional<uint64_t> nth =
        colon == std::string_view::npos
            ? 1
            : ParseWhole(Normalize(item.substr(colon + 1)));
    if (!site || !nth || *nth == 0) {
      return Fail(Kind::kInvalidArgument,
                  "{} is not one of: alloc:N, load:N, launch:N, device:N (N "
                  "counts from 1)",
                  Quote(item));
    }
    options.faults.push_back({static_cast<Fault::Site>(*site), *nth});
  }
  return {};
}

constexpr auto kTable = std::to_array<OptionInfo>({
    {"MGPU_BACKEND", "--backend", kBackends,
     "Where work runs; auto takes a GPU if there is one",
     SetWord<&Options::backend, kBackends>},
    {"MGPU_CHECK", "--check", kChecks,
     "What an error does: set the exit code, only print, end the process, or "
     "go unsought",
     SetWord<&Options::check, kChecks>},
    {"MGPU_PROFILE", "--profile", kProfiles,
     "Whose extra ordering the simulator grants",
     SetWord<&Options::profile, kProfiles>},
    {"MGPU_SCHEDULE", "--schedule", kSchedules,
     "When the simulator runs queued work",
     SetWord<&Options::schedule, kSchedules>},
    {"MGPU_SEED", "--seed", "N", "The seed of the random schedule",
     SetNumber<&Options::seed, 0, kNoLimit>},
    {"MGPU_THREADS", "--threads", "N",
     "Threads that run kernels; with 1, atomics too repeat exactly",
     SetNumber<&Options::threads, 1, 1024>},
    {"MGPU_SIMD", "--simd", kSimds,
     "The vector instructions that the simulator uses",
     SetWord<&Options::simd, kSimds>},
    {"MGPU_CHIP", "--chip", "sm_NN",
     "The chip to simulate, and to compile a file's kernels for; by default "
     "each module's target",
     SetChip},
    {"MGPU_DEVICES", "--devices", "N", "The number of simulated devices",
     SetNumber<&Options::devices, 1, 64>},
    {"MGPU_DEVICE_MEMORY", "--device-memory", "SIZE",
     "The memory of each simulated device", SetDeviceMemory},
    {"MGPU_INSTRUMENTED", "--instrumented", "0|1",
     "Promise that all host code that touches a kernel's flags is instrumented",
     SetSwitch<&Options::instrumented>},
    {"MGPU_LEAKS", "--leaks", "0|1",
     "Warn of handles and memory that are alive at exit",
     SetSwitch<&Options::leaks>},
    {"MGPU_POOL", "--pool", "0|1",
     "Reuse streams, events and modules on an NVIDIA GPU",
     SetSwitch<&Options::pool>},
    {"MGPU_LOG", "--log", "0|1",
     "Print each call on one line of standard error", SetSwitch<&Options::log>},
    {"MGPU_IDLE_MS", "--idle-ms", "N",
     "Milliseconds without a call until queued work resumes by itself",
     SetNumber<&Options::idle_ms, 1, 3'600'000>},
    {"MGPU_FAULT", "--fault", "SITE:N,...",
     "Fail the Nth alloc, load or launch, or lose the device", SetFaults},
    {"MGPU_REPORT", "--report", "FILE",
     "Append findings to this file as JSON Lines", SetText<&Options::report>},
    {"MGPU_TRACE", "--trace", "FILE", "Write a trace for Perfetto to this file",
     SetText<&Options::trace>},
    {"MGPU_SUPPRESSIONS", "--suppressions", "FILE",
     "Pass over the findings that this file lists",
     SetText<&Options::suppressions>},
    {"MGPU_SYMBOLIZER", "--symbolizer", "FILE",
     "The llvm-symbolizer that turns addresses into source lines",
     SetText<&Options::symbolizer>},
    {"MGPU_REPLAY", "--replay", "TOKEN",
     "Follow the schedule that mgpu explore printed",
     SetText<&Options::replay>},
    {"MGPU_SCHEDULE_LOG", "--schedule-log", "FILE",
     "Write the scheduler's choices to this file, for mgpu explore",
     SetText<&Options::schedule_log>},
});

}  // namespace

std::span<const OptionInfo> OptionTable() { return kTable; }

Result<Options> OptionsFromEnvironment() {
  Options options;
  for (const OptionInfo& option : kTable) {
    const char* value = std::getenv(option.variable);
    if (value == nullptr || *value == '\0') continue;
    if (const Status set = option.set(value, options); !set) {
      return InContext(option.variable, set.error());
    }
  }
  return options;
}

int ThreadCount(const Options& options) {
  if (options.threads > 0) return options.threads;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : 1;
}

}  // namespace mgpu
