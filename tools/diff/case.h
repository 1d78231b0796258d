// One kernel launch to compare, and the comparison of what it leaves behind.

#ifndef MGPU_TOOLS_DIFF_CASE_H_
#define MGPU_TOOLS_DIFF_CASE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/type.h"

namespace mgpu::tools::diff {

// The arguments of mgpuTensorMapEncodeTiled, innermost dimension first.
struct Tensor {
  size_t argument = 0;  // The earlier one that is the tensor's buffer.
  int data_type = 0;
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> byte_strides;
  std::vector<uint32_t> box;
  std::vector<uint32_t> element_strides;
  int interleave = 0;
  int swizzle = 0;
  bool fill_with_nan = false;
};

struct Argument {
  enum class Role : uint8_t {
    kValue,
    kBuffer,   // Its bytes after the launch are compared.
    kInput,    // A buffer that is not compared.
    kOperand,  // An input whose element i is what result i is computed from.
  };

  // Adds an element, given as its bits.
  void Append(uint64_t bits) {
    bytes.append(reinterpret_cast<const char*>(&bits), SizeOf(type));
  }

  Role role = Role::kValue;
  sim::ptx::Type type = sim::ptx::Type::kB32;
  std::string bytes;
  std::optional<Tensor> tensor;  // If set, the bytes are its map.
};

// Floating-point results agree if they differ by no more than `absolute` plus
// `relative` times the larger. Any NaN then agrees with any other. With no
// tolerance, the bits must be the same.
struct Tolerance {
  bool exact() const { return relative == 0 && absolute == 0; }

  double relative = 0;
  double absolute = 0;
};

inline constexpr size_t kCompactBytes = 512;

struct Case {
  std::string image;  // PTX, or without `jit` whatever mgpuModuleLoad takes.
  bool jit = true;
  std::string kernel;
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  uint32_t cluster = 0;  // Blocks along x in a cluster, or 0 for none.
  bool cooperative = false;
  uint32_t shared_bytes = 0;
  std::vector<Argument> arguments;
  Tolerance tolerance;
  // How much of approximate results a compact recording holds.
  size_t compact_bytes = kCompactBytes;
};

// A case that is built when it is needed, the same every time.
struct NamedCase {
  std::string name;
  std::function<Case()> make;
};

using Suite = std::vector<NamedCase>;

// What one side made of a case.
struct Answer {
  std::string failure;  // Why there is no result, if there is none.
  // The kBuffer arguments, one after the other. A recording may hold only the
  // first `compact_bytes`, or only their digest.
  std::string bytes;
  std::optional<uint32_t> digest;
};

// The same on every machine.
uint32_t Digest(std::string_view bytes);

// Describes the first difference between two answers, or returns nothing if
// they agree. `names` are those of the sides.
std::optional<std::string> Compare(const Case& launch,
                                   const std::array<Answer, 2>& answers,
                                   const std::array<std::string, 2>& names);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_CASE_H_
