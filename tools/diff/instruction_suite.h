#ifndef MGPU_TOOLS_DIFF_INSTRUCTION_SUITE_H_
#define MGPU_TOOLS_DIFF_INSTRUCTION_SUITE_H_

#include <cstdint>

#include "tools/diff/case.h"

namespace mgpu::tools::diff {

// One kernel for each spelling, in which each thread takes one row of operands.
// `rows` is rounded up to whole blocks.
Suite InstructionSuite(uint32_t rows, uint64_t seed);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_INSTRUCTION_SUITE_H_
