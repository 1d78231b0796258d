#include "runtime/report/output.h"

#include <unistd.h>

#include <cstdio>
#include <iostream>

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

void FlushAndExit(int code) {
  // Unlike `fflush(nullptr)`, this does not wait for a thread that reads stdin.
  fcloseall();
  std::cout.flush();
  _exit(code);
}

}  // namespace mgpu
