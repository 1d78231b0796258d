// One line on a terminal that shows how far the work is.

#ifndef MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_
#define MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include "support/format.h"
#include "tools/process/environment.h"

namespace mgpu::tools {

// Draws nothing unless `file` is a terminal. Not thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(std::FILE* file)
      : terminal_(isatty(fileno(file)) != 0 && Variable("TERM") != "dumb"
                      ? file
                      : nullptr) {}
  ~ProgressBar() { Clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void Show(size_t done, size_t total, std::string_view label) {
    if (terminal_ == nullptr) return;
    total = std::max({total, done, size_t{1}});
    const std::string filled(kWidth * done / total, '#');
    std::fputs(Format("{}[{:<{}}] {}/{} {}", kEraseLine, filled, kWidth, done,
                      total, label)
                   .c_str(),
               terminal_);
    std::fflush(terminal_);
    shown_ = true;
  }

  void Clear() {
    if (!std::exchange(shown_, false)) return;
    std::fputs(kEraseLine, terminal_);
    std::fflush(terminal_);
  }

 private:
  static constexpr size_t kWidth = 30;
  static constexpr char kEraseLine[] = "\r\033[K";

  std::FILE* const terminal_;  // Or null.
  bool shown_ = false;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_
