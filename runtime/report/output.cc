#include "runtime/report/output.h"

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runtime/file.h"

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

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace mgpu
