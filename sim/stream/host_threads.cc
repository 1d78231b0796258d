#include "sim/stream/host_threads.h"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim {
namespace {

#if defined(__SANITIZE_THREAD__)
constexpr bool kUnderThreadSanitizer = true;
#else
constexpr bool kUnderThreadSanitizer = false;
#endif

// ThreadSanitizer has threads of its own that wake regularly, two of them after
// a fork. They block every signal.
bool IsSanitizersThread(std::string_view status) {
  return kUnderThreadSanitizer &&
         status.find("\nSigBlk:\tffff") != std::string_view::npos;
}

std::string ReadTaskFile(pid_t thread, std::string_view name) {
  return ReadFile(Format("/proc/self/task/{}/{}", thread, name)).value_or("");
}

// `call` is a system call's number and its arguments, or "running".
bool IsUntimedFutexWait(std::string_view call) {
  const std::vector<std::string_view> fields = Split(call, ' ');
  if (fields.size() < 5 || fields[0] != std::to_string(SYS_futex)) return false;
  const auto operation =
      std::strtoul(std::string(fields[2]).c_str(), nullptr, 0) & FUTEX_CMD_MASK;
  return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
         fields[4] == "0x0";
}

// Each waiting thread's count of context switches; nothing if one is active.
std::optional<std::string> Survey(std::span<const pid_t> except) {
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"),
                                                  closedir);
  if (tasks == nullptr) return std::nullopt;
  std::string survey;
  while (const dirent* entry = readdir(tasks.get())) {
    const pid_t thread = std::strtol(entry->d_name, nullptr, 10);
    if (thread == 0 || std::ranges::count(except, thread) != 0) continue;
    const std::string status = ReadTaskFile(thread, "status");
    if (status.find("\nState:\tZ") != std::string::npos) continue;
    const size_t switches = status.find("\nvoluntary_ctxt_switches");
    if (switches != std::string::npos &&
        IsUntimedFutexWait(ReadTaskFile(thread, "syscall"))) {
      survey += Format("{}{}", thread, status.substr(switches));
    } else if (!IsSanitizersThread(status)) {
      return std::nullopt;
    }
  }
  return survey;
}

}  // namespace

// One survey could miss a wake-up that passes from thread to thread behind it.
// If none has woken between two, there was an instant when all were waiting.
bool OtherThreadsWaitForever(std::span<const pid_t> except) {
  const std::optional<std::string> first = Survey(except);
  return first.has_value() && first == Survey(except);
}

}  // namespace mgpu::sim
