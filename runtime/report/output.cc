#include "runtime/report/output.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

namespace mgpu {

int WriteAll(int descriptor, std::string_view bytes) {
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) {
      error = errno;
    } else {
      bytes.remove_prefix(written);
    }
  }
  if (error == EPIPE || error == EFBIG) {
    constexpr timespec kNow = {};
    sigtimedwait(&fatal, nullptr,
                 &kNow);  // Discards the signal that came with it.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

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

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace mgpu
