#ifndef MGPU_TOOLS_DIFF_SUITE_H_
#define MGPU_TOOLS_DIFF_SUITE_H_

#include <functional>
#include <string>
#include <vector>

#include "tools/diff/case.h"

namespace mgpu::tools::diff {

// A case that is built when it is needed, the same every time.
struct NamedCase {
  std::string name;
  std::function<Case()> make;
};

using Suite = std::vector<NamedCase>;

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_SUITE_H_
