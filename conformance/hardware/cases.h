// A kernel launch on fixed inputs, whose output was recorded on a GPU.

#ifndef MGPU_CONFORMANCE_HARDWARE_CASE_H_
#define MGPU_CONFORMANCE_HARDWARE_CASE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/inputs.h"

namespace mgpu::recorded {

// The arguments of mgpuTensorMapEncodeTiled, innermost dimension first.
struct Tensor {
  int data_type = 0;
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> byte_strides;
  std::vector<uint32_t> box;
  std::vector<uint32_t> element_strides;
  int interleave = 0;
  int swizzle = 0;
  bool fill_with_nan = false;
  bool is_output = false;  // Which of the two buffers it describes.
  bool by_value = false;   // The map is the argument, not a pointer to it.
};

// The kernel's arguments are the input, the output, and then the tensor map or
// the structure if there is one.
struct Case {
  std::string name;   // "group/form", without spaces.
  std::string image;  // PTX or a fatbin.
  std::string kernel = "run";
  int blocks = 1;
  int threads = 32;
  int cluster = 0;  // Blocks in a cluster, or 0 for a plain launch.
  int shared_bytes = 0;
  bool cooperative = false;
  Words input;
  Words output;  // What the output holds before the launch.
  std::optional<Tensor> tensor;
  Words structure;
  // If not 0, the output is floats that may differ by this much, relative to
  // the larger of 1 and the recorded value. Otherwise every bit must agree.
  float tolerance = 0;
  // It loads shared memory that it never wrote, and ignores the value.
  bool earns_warning = false;
};

// Each of these makes the same cases on every call and every machine.
std::vector<Case> MmaCases();
std::vector<Case> WmmaCases();
std::vector<Case> WgmmaCases();
std::vector<Case> MatrixMoveCases();
std::vector<Case> AsyncCopyCases();
std::vector<Case> TensorCopyCases();

// The kernels of `kernels/`, in every build that `directory` holds.
std::vector<Case> CudaCases(const std::string& directory);

// Calls `visit` with each case whose name starts with `prefix`.
void ForEachCase(const std::string& directory, std::string_view prefix,
                 const std::function<void(const Case&)>& visit);

}  // namespace mgpu::recorded

#endif  // MGPU_CONFORMANCE_HARDWARE_CASE_H_
