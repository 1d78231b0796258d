#include "runtime/report/symbolizer_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "support/format.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr int kPatienceMs = 30'000;

// The shell finds the program and leaves it running in the background. Its
// arguments are the names to try.
constexpr char kStartScript[] = R"(
exec 3<&0
for program; do
  if command -v "$program" >/dev/null; then "$program" --no-inlines <&3 & exit; fi
done)";

// An answer is a function's name, "FILE:LINE:COLUMN" and an empty line.
Place Parse(std::string_view text) {
  const std::vector<std::string_view> lines = Split(text, '\n');
  Place answer;
  if (lines.size() < 2) return answer;
  if (lines[0] != "??") answer.function = lines[0];
  const std::string_view file_and_line =
      lines[1].substr(0, lines[1].rfind(':'));
  const size_t colon = file_and_line.rfind(':');
  if (colon == std::string_view::npos) return answer;
  answer.line =
      ParseNumber<uint32_t>(file_and_line.substr(colon + 1)).value_or(0);
  if (answer.line != 0) answer.file = file_and_line.substr(0, colon);
  return answer;
}

}  // namespace

Place SymbolizerProcess::Ask(const std::string& file, uint64_t offset) {
  if (owner_ != getpid()) Start();
  const std::string question = Format("{} {:#x}\n", file, offset);
  if (send(socket_.get(), question.data(), question.size(), MSG_NOSIGNAL) < 0)
    return {};
  return Parse(ReadAnswer());
}

void SymbolizerProcess::Start() {
  socket_ = Descriptor();
  owner_ = getpid();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  socket_ = Descriptor(ends[0]);

  std::vector<const char*> arguments = {"sh", "-c", kStartScript, "sh"};
  if (program_.empty()) {
    arguments.insert(
        arguments.end(),
        {"llvm-symbolizer-22", "llvm-symbolizer-21", "llvm-symbolizer-20",
         "llvm-symbolizer-19", "llvm-symbolizer"});
  } else {
    arguments.push_back(program_.c_str());
  }
  arguments.push_back(nullptr);
  // PATH alone: the helper must not inherit a preloaded library, or be told to
  // fetch debug information from a server.
  const char* path = std::getenv("PATH");
  const std::string path_setting =
      Format("PATH={}", path != nullptr ? path : "/usr/bin:/bin");
  const char* environment[] = {path_setting.c_str(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY,
                                   0);
  // A pipe that the helper kept open would never reach its end for its reader.
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  pid_t shell = 0;
  if (posix_spawn(&shell, "/bin/sh", &files, nullptr,
                  const_cast<char**>(arguments.data()),
                  const_cast<char**>(environment)) == 0) {
    TEMP_FAILURE_RETRY(waitpid(shell, nullptr, 0));
  }
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
}

std::string SymbolizerProcess::ReadAnswer() {
  std::string text;
  while (!text.ends_with("\n\n")) {
    pollfd readable = {.fd = socket_.get(), .events = POLLIN};
    char chunk[1024];
    ssize_t got = 0;
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, kPatienceMs)) > 0) {
      got = TEMP_FAILURE_RETRY(read(socket_.get(), chunk, sizeof chunk));
    }
    if (got <= 0) {
      // A late answer would be taken for the next question's.
      socket_ = Descriptor();
      return "";
    }
    text.append(chunk, got);
  }
  return text;
}

}  // namespace mgpu
