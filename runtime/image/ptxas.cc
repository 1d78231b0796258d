#include "runtime/image/ptxas.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "support/descriptor.h"
#include "support/file.h"
#include "support/format.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr int kCubin = STDERR_FILENO + 1;

// Moves a new descriptor past those that the child is given.
Descriptor OutOfTheWay(int number) {
  const Descriptor original(number);
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, kCubin + 1));
}

// Returns the child's process, or 0. Its input and its cubin are in memory.
pid_t Start(const std::string& ptxas, std::string_view ptx,
            const std::string& kernel, const std::string& chip,
            Descriptor messages) {
  const Descriptor input = OutOfTheWay(memfd_create("ptx", MFD_CLOEXEC));
  const Descriptor cubin = OutOfTheWay(memfd_create("cubin", MFD_CLOEXEC));
  if (!cubin.is_open() || !messages.is_open() ||
      WriteAll(input.get(), ptx) != 0) {
    return 0;
  }
  const char* arguments[] = {
      ptxas.c_str(),  "-v", "-arch",           chip.c_str(),      "-e",
      kernel.c_str(), "-o", "/proc/self/fd/3", "/proc/self/fd/0", nullptr};
  // It must not inherit a preloaded library.
  const char* environment[] = {"PATH=/usr/bin:/bin", nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, messages.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, messages.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, cubin.get(), kCubin);
  posix_spawn_file_actions_addclosefrom_np(&files, kCubin + 1);
  pid_t child = 0;
  const int error = posix_spawn(&child, ptxas.c_str(), &files, nullptr,
                                const_cast<char**>(arguments),
                                const_cast<char**>(environment));
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? child : 0;
}

// Nothing if the writer has not closed the pipe in time.
std::optional<std::string> ReadToEnd(int pipe,
                                     std::chrono::milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + patience;
  std::string text;
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return std::nullopt;
    pollfd readable = {.fd = pipe, .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    char chunk[1024];
    const ssize_t got = TEMP_FAILURE_RETRY(read(pipe, chunk, sizeof chunk));
    if (got <= 0) return text;
    text.append(chunk, got);
  }
}

// From "Compiling entry function 'KERNEL' ..." and "Used N registers".
std::optional<uint32_t> ParseRegisters(std::string_view text,
                                       std::string_view kernel) {
  constexpr std::string_view kUsed = ": Used ";
  const size_t used =
      text.find(kUsed, text.find(Format("entry function '{}'", kernel)));
  if (used == std::string_view::npos) return std::nullopt;
  text.remove_prefix(used + kUsed.size());
  return ParseNumber<uint32_t>(text.substr(0, text.find(" registers")));
}

}  // namespace

std::optional<std::string> FindPtxas() {
  std::vector<std::string> candidates;
  for (const char* variable : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"}) {
    const char* toolkit = std::getenv(variable);
    if (toolkit != nullptr && *toolkit != '\0') {
      candidates.push_back(Format("{}/bin/ptxas", toolkit));
    }
  }
  const char* path = std::getenv("PATH");
  for (const std::string_view directory :
       Split(path != nullptr ? path : "", ':')) {
    if (!directory.empty()) candidates.push_back(Format("{}/ptxas", directory));
  }
  for (const std::string& candidate : candidates) {
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::optional<uint32_t> CountRegisters(const std::string& ptxas,
                                       std::string_view ptx,
                                       const std::string& kernel,
                                       const std::string& chip,
                                       std::chrono::milliseconds patience) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return {};
  const Descriptor messages(ends[0]);
  const pid_t child = Start(ptxas, ptx, kernel, chip, OutOfTheWay(ends[1]));
  if (child == 0) return {};
  const std::optional<std::string> text = ReadToEnd(messages.get(), patience);
  if (!text) kill(child, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return text ? ParseRegisters(*text, kernel) : std::nullopt;
}

}  // namespace mgpu
