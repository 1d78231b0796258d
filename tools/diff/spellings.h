// The instructions that `mgpu diff` compares unless it is given a kernel.

#ifndef MGPU_TOOLS_DIFF_SPELLINGS_H_
#define MGPU_TOOLS_DIFF_SPELLINGS_H_

#include <string>
#include <vector>

#include "tools/diff/case.h"

namespace mgpu::tools::diff {

struct Spelling {
  // A mnemonic, whose operands are then %d, %a, %b, ... in order; or whole
  // instructions, which may also use the predicates %p and %q, and 8 bytes each
  // at [%global] and [%shared].
  std::string text;
  // The kinds (see operands.h) of %d and then of %a, %b, %c and %e.
  std::vector<std::string> kinds;
  Tolerance tolerance;
};

// Each is valid for sm_90, and has a text of its own.
std::vector<Spelling> AllSpellings();

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_SPELLINGS_H_
