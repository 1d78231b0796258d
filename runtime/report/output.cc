#include "runtime/report/output.h"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <mutex>
#include <set>
#include <string>

#include "support/file.h"

namespace mgpu {

void PrintToStderr(std::string_view text) {
  // A thread that is stopped inside `printf` must not stop this one.
  if (ftrylockfile(stdout) == 0) {
    fflush_unlocked(stdout);
    funlockfile(stdout);
  }
  WriteAll(STDERR_FILENO, text);
}

void NoteUnchecked(std::string_view unchecked) {
  static constinit std::mutex mutex;
  static auto& said = *new std::set<std::string_view>;
  const std::lock_guard lock(mutex);
  if (!said.insert(unchecked).second) return;
  PrintToStderr("mgpu: note: not checked: " + std::string(unchecked) + "\n");
}

void FlushAndExit(int code) {
  // Unlike `fflush(nullptr)`, this does not wait for a thread that reads stdin.
  fcloseall();
  std::cout.flush();
  _exit(code);
}

}  // namespace mgpu
