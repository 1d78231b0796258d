// One line on a terminal that shows how far the work is.

#ifndef MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_
#define MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_

#include <cstddef>
#include <cstdio>
#include <string_view>

namespace mgpu::tools {

// Draws nothing unless `file` is a terminal. Not thread-safe.
class ProgressBar {
 public:
  explicit ProgressBar(std::FILE* file);
  ~ProgressBar() { Clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void Show(size_t done, size_t total, std::string_view label);
  void Clear();

 private:
  std::FILE* const terminal_;  // Or null.
  bool shown_ = false;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_PROGRESS_BAR_H_
