// What a module holds, as far as lowering and running it depend on that.

#ifndef MGPU_TOOLS_MLIR_SURVEY_H_
#define MGPU_TOOLS_MLIR_SURVEY_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/mlir/generic_ir.h"

namespace mgpu::tools {

// What kernels are compiled for.
struct Target {
  std::string chip;      // Such as "sm_80". Empty if it is not stated.
  std::string features;  // Such as "+ptx80". Likewise.
  bool fast_math = false;
  bool flush_to_zero = false;
  std::vector<std::string> libraries;
};

// A function of the host that has a body.
struct Function {
  std::string name;
  std::vector<std::string> parameters;  // Their types.
  std::vector<std::string> results;
  bool has_tokens = false;
  // The location of its first plain memory operation, as printed.
  std::optional<std::string> first_plain_operation;
};

struct Survey {
  // From each name, such as "gpu.launch", to its first location as printed.
  std::map<std::string, std::string, std::less<>> operations;
  std::vector<Function> functions;
  std::optional<Target> target;  // The newest #nvvm.target in the module.
  bool has_host_shared_memory = false;
  bool has_clusters = false;
  bool has_mapped_loops = false;
  bool has_tensors = false;
  // Whether a GPU token enters or leaves an `async.execute`.
  bool tokens_cross_tasks = false;

  // Whether the name of any operation starts with `prefix`.
  bool Has(std::string_view prefix) const;
  // The names of the operations that `mlir-translate` cannot take.
  std::vector<std::string> Unlowered() const;
};

Survey SurveyModule(std::string_view generic_ir);

// A `gpu.alloc`, `dealloc`, `memcpy` or `memset` that gives no token, and that
// MLIR cannot lower until it has one.
bool IsPlainMemoryOperation(const Operation& operation);

// "a.mlir:12" for a location in `generic_ir`; empty if it is not a file's line.
std::string Place(std::string_view generic_ir, std::string_view location);

// 90 for "sm_90a"; 0 if `chip` is not NVIDIA's.
int ComputeCapability(std::string_view chip);

inline constexpr std::string_view kTokenType = "!gpu.async.token";

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_SURVEY_H_
