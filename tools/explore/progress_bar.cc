#include "tools/explore/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>

#include "support/format.h"
#include "tools/process/environment.h"

namespace mgpu::tools {
namespace {

constexpr size_t kWidth = 30;
constexpr char kEraseLine[] = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(std::FILE* file)
    : terminal_(isatty(fileno(file)) != 0 && Variable("TERM") != "dumb"
                    ? file
                    : nullptr) {}

void ProgressBar::Show(size_t done, size_t total, std::string_view label) {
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

void ProgressBar::Clear() {
  if (!std::exchange(shown_, false)) return;
  std::fputs(kEraseLine, terminal_);
  std::fflush(terminal_);
}

}  // namespace mgpu::tools
