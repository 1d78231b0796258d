#include "runtime/report/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "support/file.h"
#include "support/text.h"

namespace mgpu {
namespace {

namespace fs = std::filesystem;

// Standard output or standard error, if `path` is the regular file behind it.
std::optional<int> StandardStreamAt(const std::string& path) {
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream = {};
    if (fstat(number, &stream) == 0 && stream.st_dev == file.st_dev &&
        stream.st_ino == file.st_ino) {
      return number;
    }
  }
  return {};
}

bool StoresNothing(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return fs::is_other(status) && !fs::is_block_file(status);
}

// Where a write to `path` lands, though the file or its directory is yet to be
// made.
fs::path Destination(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path place = fs::absolute(path, error);
  for (int links = 0; links < kMostLinks && !fs::exists(place, error);
       ++links) {
    place = fs::weakly_canonical(place, error);
    if (error) return path;
    if (!fs::is_symlink(place, error)) break;
    place = place.parent_path() / fs::read_symlink(place, error);
  }
  return place;
}

bool IsSameFile(const fs::path& destination, const std::string& path) {
  if (path.empty()) return false;
  const fs::path other = Destination(path);
  std::error_code ignored;
  return destination == other || fs::equivalent(destination, other, ignored);
}

std::string WithoutWhiteSpace(std::string_view text) {
  std::string rest(WithoutByteOrderMark(text));
  std::erase_if(rest, [](char c) { return Trim({&c, 1}).empty(); });
  return rest;
}

Result<bool> IsOfKind(const std::string& path, const FileKind& kind) {
  constexpr size_t kStartBytes = 4096;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return CannotDo("read", path, errno);
  std::string bytes(kStartBytes, '\0');
  const ssize_t size =
      TEMP_FAILURE_RETRY(read(file.get(), bytes.data(), bytes.size()));
  if (size < 0) return CannotDo("read", path, errno);
  bytes.resize(size);
  const std::string found = WithoutWhiteSpace(bytes);
  const std::string wanted = WithoutWhiteSpace(kind.start);
  if (!found.starts_with(wanted)) {
    return bytes.size() < kStartBytes && wanted.starts_with(found);
  }
  if (kind.is_own == nullptr || bytes.empty()) return true;
  MGPU_ASSIGN_OR_RETURN(bytes, ReadFile(path));
  return kind.is_own(bytes);
}

// Why `output` must not be written, or an empty string.
std::string Objection(const RunFiles::Output& output, const RunFiles& files) {
  if (output.path.empty() || StoresNothing(output.path)) return "";
  const fs::path place = Destination(output.path);
  for (const RunFiles::Input& input : files.inputs) {
    if (IsSameFile(place, input.path)) {
      return Format("is an input: {} {}", input.role, Quote(input.path));
    }
  }
  if (StandardStreamAt(place)) return "";
  for (const RunFiles::Output& other : files.outputs) {
    if (&other != &output && IsSameFile(place, other.path)) {
      return Format("is also the output of {}", other.role);
    }
  }
  std::error_code ignored;
  // The writer itself says that it cannot write a directory.
  if (!fs::exists(place, ignored) || fs::is_directory(place, ignored))
    return "";
  const Result<bool> is_own = IsOfKind(place, output.kind);
  if (!is_own) {
    return Format("may not be {}: {}", output.kind.name,
                  is_own.error().message);
  }
  return *is_own ? ""
                 : Format(
                       "exists and is not {}\nName another file, or remove "
                       "this one first.",
                       output.kind.name);
}

// The variable, unless the value came from its flag.
std::string RoleOf(std::string_view variable, const std::string& value) {
  const OptionInfo& option =
      *std::ranges::find(OptionTable(), variable, &OptionInfo::variable);
  const char* set = std::getenv(option.variable);
  return set != nullptr && value == set ? option.variable : option.flag;
}

}  // namespace

RunFiles FilesOf(const Options& options) {
  RunFiles files;
  const auto input = [&](const char* variable, const std::string& path) {
    if (!path.empty()) files.inputs.push_back({RoleOf(variable, path), path});
  };
  const auto output = [&](const char* variable, const std::string& path,
                          const FileKind& kind) {
    if (path.empty()) return;
    files.outputs.push_back({RoleOf(variable, path), path, kind});
  };
  input("MGPU_SUPPRESSIONS", options.suppressions);
  files.inputs.push_back({"standard input", "/dev/stdin"});
  output("MGPU_REPORT", options.report, kReportKind);
  output("MGPU_TRACE", options.trace, kTraceKind);
  output("MGPU_SCHEDULE_LOG", options.schedule_log, kScheduleLogKind);
  return files;
}

Status CheckOutputs(const RunFiles& files) {
  for (const RunFiles::Output& output : files.outputs) {
    if (const std::string why = Objection(output, files); !why.empty()) {
      return Fail(Kind::kInvalidArgument, "{} would damage {}, which {}",
                  output.role, Quote(output.path), why);
    }
  }
  return {};
}

bool IsStream(const std::string& path) {
  return StoresNothing(path) || StandardStreamAt(path);
}

Descriptor OpenOutput(const std::string& path, int flags) {
  // Opened anew, it would have a position of its own, and the two writers would
  // write over each other.
  if (const std::optional<int> stream = StandardStreamAt(path)) {
    return Descriptor(fcntl(*stream, F_DUPFD_CLOEXEC, 0));
  }
  Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (file.is_open()) fcntl(file.get(), F_SETFL, flags & ~O_NONBLOCK);
  return file;
}

Status WriteOutput(const std::string& path, std::string_view bytes) {
  const Descriptor file = OpenOutput(path, O_TRUNC);
  const int error = file.is_open() ? WriteAll(file.get(), bytes) : errno;
  if (error != 0) return CannotDo("write", path, error);
  return {};
}

}  // namespace mgpu
