// The two things that are compared.

#ifndef MGPU_TOOLS_DIFF_SIDE_H_
#define MGPU_TOOLS_DIFF_SIDE_H_

#include <cstddef>

#include "runtime/result.h"
#include "tools/diff/case.h"

namespace mgpu::tools::diff {

// Made for one suite, which outlives it.
class Side {
 public:
  virtual ~Side() = default;

  // Returns the answer to case `index`. Cases are asked for once, in order.
  // Fails only if no case can be answered any more.
  virtual Result<Answer> Get(size_t index) = 0;
};

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_SIDE_H_
