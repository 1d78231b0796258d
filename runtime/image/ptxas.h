// Asks NVIDIA's assembler what PTX itself does not say.

#ifndef MGPU_RUNTIME_IMAGE_PTXAS_H_
#define MGPU_RUNTIME_IMAGE_PTXAS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mgpu {

// The one in the toolkit that CUDA_ROOT, CUDA_HOME or CUDA_PATH names, or else
// the one on PATH.
std::optional<std::string> FindPtxas();

// How many registers `ptxas` gives each thread of `kernel`, on a `chip` such as
// "sm_80". Nothing if it gives no answer in time, as for a chip that it no
// longer knows. Writes no file. Thread-safe.
std::optional<uint32_t> CountRegisters(const std::string& ptxas,
                                       std::string_view ptx,
                                       const std::string& kernel,
                                       const std::string& chip,
                                       std::chrono::milliseconds patience);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_IMAGE_PTXAS_H_
