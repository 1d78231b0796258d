// Every kernel whose results on a GPU are in h200.txt. The same cases are made
// on every call and every machine.

#ifndef MGPU_CONFORMANCE_HARDWARE_CASES_H_
#define MGPU_CONFORMANCE_HARDWARE_CASES_H_

#include <string>
#include <vector>

#include "conformance/hardware/kernel_text.h"
#include "tools/diff/case.h"

namespace mgpu::recorded {

std::vector<GeneratedKernel> MmaCases();
std::vector<GeneratedKernel> WmmaCases();
std::vector<GeneratedKernel> WgmmaCases();
std::vector<GeneratedKernel> MatrixMoveCases();
std::vector<GeneratedKernel> AsyncCopyCases();
std::vector<GeneratedKernel> TensorCopyCases();

// The kernels of `kernels/`, in every build that the directory `builds` holds.
tools::diff::Suite CudaCases(const std::string& builds);

// The built-in kernels of `mgpu diff` with its default operands, and then all
// of the above, which are named "group/form".
tools::diff::Suite AllCases(const std::string& builds);

}  // namespace mgpu::recorded

#endif  // MGPU_CONFORMANCE_HARDWARE_CASES_H_
