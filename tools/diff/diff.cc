#include "tools/diff/diff.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "support/file.h"
#include "support/format.h"
#include "support/text.h"
#include "tools/diff/case.h"
#include "tools/diff/file_suite.h"
#include "tools/diff/instruction_suite.h"
#include "tools/diff/recording.h"
#include "tools/diff/side.h"
#include "tools/process/environment.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"

namespace mgpu::tools::diff {
namespace {

constexpr uint32_t kMaxRows = 1 << 24;
constexpr uint32_t kMaxJobs = 64;

Result<Suite> ChooseSuite(const DiffOptions& options) {
  if (!options.file.path.empty()) {
    return FileSuite(options.file, options.only, options.seed);
  }
  if (options.rows == 0 || options.rows > kMaxRows) {
    return Fail(kWrongUsage, "--rows must be from 1 to {}", kMaxRows);
  }
  Suite suite = InstructionSuite(options.rows, options.seed);
  std::erase_if(suite, [&](const NamedCase& named) {
    return named.name.find(options.only) == std::string::npos;
  });
  return suite;
}

// The flags that decide the operands.
std::string DescribeOperands(const DiffOptions& options) {
  return Format("--seed {} {}", options.seed,
                options.file.path.empty()
                    ? Format("--rows {}", options.rows)
                    : "--arg " + Join(options.file.arguments, " --arg "));
}

bool IsBackend(const std::string& side) {
  const std::string name = Lowercase(side);
  return name == "sim" || name == "cuda" || name == "hip";
}

Result<Side> OpenSide(const std::string& name, const Suite& suite,
                      const DiffOptions& options) {
  if (name.starts_with('@')) {
    MGPU_ASSIGN_OR_RETURN(
        auto recorded,
        ReadRecording(name.substr(1), DescribeOperands(options)));
    return [&suite, answers = std::move(recorded)](size_t index) {
      const auto found = answers.find(suite[index].name);
      return found != answers.end() ? found->second
                                    : Answer{.failure = "lacks this case"};
    };
  }
  LiveOptions live{
      .library = options.library,
      .environment = options.settings,
      .jobs = options.jobs != 0
                  ? std::min(options.jobs, kMaxJobs)
                  : std::clamp(std::thread::hardware_concurrency(), 1U, 8U),
      .timeout = std::chrono::seconds(options.timeout_seconds)};
  // Otherwise a kernel that faults would pass for one that wrote nothing: a
  // worker's exit code counts only if it ends before its answer.
  std::string& check =
      live.environment.try_emplace("MGPU_CHECK", Variable("MGPU_CHECK"))
          .first->second;
  if (check.empty() || Lowercase(Trim(check)) == "report") check = "error";
  if (IsBackend(name)) {
    live.environment["MGPU_BACKEND"] = Lowercase(name);
  } else if (IsFile(name)) {
    live.library = AbsolutePath(name);
  } else {
    return Fail(kWrongUsage,
                "{} is not sim, cuda, hip, a library's path or @RECORDING",
                Quote(name));
  }
  return LiveSide(suite, live);
}

}  // namespace

void AddFiles(const DiffOptions& options, RunFiles& files) {
  for (const std::string& side : options.sides) {
    if (IsBackend(side)) continue;
    files.inputs.push_back({"the side", side.substr(side.starts_with('@'))});
  }
  files.inputs.push_back({"--ptx", options.file.path});
  for (const std::string& argument : options.file.arguments) {
    if (const size_t at = argument.find("=@"); at != std::string::npos) {
      files.inputs.push_back({"--arg", argument.substr(at + 2)});
    }
  }
  files.outputs.push_back({"--record", options.record, kRecordingKind});
}

Result<int> DiffCommand(const DiffOptions& options, std::FILE* out) {
  MGPU_ASSIGN_OR_RETURN(const Suite suite, ChooseSuite(options));
  if (suite.empty()) {
    return Fail(kWrongUsage, "no kernel's name contains {}",
                Quote(options.only));
  }
  return DiffSuite(suite, options, out);
}

Result<int> DiffSuite(const Suite& suite, const DiffOptions& options,
                      std::FILE* out) {
  std::array<Side, 2> sides;
  for (size_t i = 0; i < sides.size(); ++i) {
    MGPU_ASSIGN_OR_RETURN(sides[i], OpenSide(options.sides[i], suite, options));
  }

  const bool records = !options.record.empty();
  // Found out now, rather than after the last kernel.
  if (records && !IsStream(options.record) &&
      !OpenOutput(options.record, 0).is_open()) {
    return CannotDo("write", options.record, errno);
  }
  std::string recording = RecordingHeader(DescribeOperands(options)) + "\n";
  size_t compared = 0;
  size_t agreed = 0;
  for (; compared < suite.size() &&
         (agreed == compared || options.all || records);
       ++compared) {
    const NamedCase& named = suite[compared];
    std::array<Answer, 2> answers;
    for (size_t i = 0; i < sides.size(); ++i) {
      Result<Answer> answer = sides[i](compared);
      if (!answer) {
        return Fail(answer.error().kind, "cannot run kernels on {}: {}",
                    options.sides[i], answer.error().message);
      }
      answers[i] = *std::move(answer);
    }
    const Case launch = named.make();
    if (records && answers[1].failure.empty()) {
      recording +=
          RecordingLine(named.name, launch, answers[1], options.compact);
    }
    if (const auto difference = Compare(launch, answers, options.sides)) {
      const std::string text =
          Format("{}: {}\n", named.name, Join(Lines(*difference), "\n  "));
      std::fputs(Printable(text).c_str(), out);
    } else {
      ++agreed;
    }
  }
  std::fflush(out);  // The recording may go there too.
  if (records) MGPU_RETURN_IF_ERROR(WriteOutput(options.record, recording));
  const std::string summary =
      compared == suite.size()
          ? Format("{} of {} kernels agree\n", agreed, compared)
          : Format("stopped at kernel {} of {}; --all goes on\n", compared,
                   suite.size());
  std::fputs(summary.c_str(), out);
  return agreed == suite.size() ? 0 : 1;
}

}  // namespace mgpu::tools::diff
