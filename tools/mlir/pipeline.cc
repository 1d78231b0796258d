#include "tools/mlir/pipeline.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "support/text.h"
#include "tools/process/failure.h"

// No pipeline here holds `canonicalize` or `cse`: they fold
// `gpu.wait async [%t]` into `%t`, which erases a fork and the races on it.

namespace mgpu::tools {
namespace {

constexpr std::string_view kDebugInfo = "ensure-debug-info-scope-on-llvm-func";

class Passes {
 public:
  void Add(std::string_view pass) { passes_.emplace_back(pass); }
  void AddIf(bool needed, std::string_view pass) {
    if (needed) Add(pass);
  }
  std::string On(std::string_view operation) const {
    return Format("{}({})", operation, Join(passes_, ","));
  }

 private:
  std::vector<std::string> passes_;
};

bool HasAny(const Survey& survey,
            std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(
      prefixes, [&](std::string_view prefix) { return survey.Has(prefix); });
}

bool HasPlainOperations(const Survey& survey) {
  return std::ranges::any_of(survey.functions, [](const Function& function) {
    return function.first_plain_operation.has_value();
  });
}

void AddPassesUpToOutlining(const Survey& survey, Passes& passes) {
  passes.AddIf(survey.has_tensors,
               "one-shot-bufferize{bufferize-function-boundaries}");
  passes.AddIf(survey.has_mapped_loops, "convert-parallel-loops-to-gpu");
  passes.AddIf(survey.has_tensors || survey.Has("linalg."),
               "convert-linalg-to-loops");
  passes.AddIf(survey.Has("math.ipowi"), "convert-math-to-funcs");
  passes.AddIf(survey.Has("complex."), "convert-complex-to-standard");
  passes.AddIf(survey.Has("memref.realloc"), "expand-realloc");
  passes.AddIf(survey.Has("vector.mask"), "func.func(lower-vector-mask)");
  passes.AddIf(survey.Has("vector.multi_reduction"),
               "func.func(lower-vector-multi-reduction)");
  passes.AddIf(survey.Has("nvgpu."), "convert-nvgpu-to-nvvm");
  passes.Add("gpu-kernel-outlining");
}

// Takes host and kernel code alike down to loops and simple operations.
void AddCommonPasses(const Survey& survey, Passes& passes) {
  AddPassesUpToOutlining(survey, passes);
  passes.AddIf(UsesAsyncRegionPass(survey), "func.func(gpu-async-region)");
  passes.AddIf(survey.Has("vector."), "convert-vector-to-scf");
  passes.Add("expand-strided-metadata");
  passes.AddIf(HasAny(survey, {"affine.delinearize", "affine.linearize"}),
               "affine-expand-index-ops");
  passes.Add("lower-affine");
  passes.AddIf(
      HasAny(survey, {"arith.ceildiv", "arith.floordiv", "affine.delinearize"}),
      "arith-expand");
}

std::string AttachTarget(const Target& target) {
  // Optimizing would delete a load of uninitialized shared memory, for one.
  std::string options = Format("chip={} O=0", target.chip);
  if (!target.features.empty()) options += " features=" + target.features;
  if (target.fast_math) options += " fast=true";
  if (target.flush_to_zero) options += " ftz=true";
  for (const std::string& library : target.libraries) {
    options += Format(" l={{{}}}", library);
  }
  return Format("nvvm-attach-target{{{}}}", options);
}

// Turns each `gpu.module` into PTX with `.loc` lines.
void AddKernelPasses(const Survey& survey, const Target& target,
                     int mlir_version, Passes& passes) {
  const bool vectors = survey.Has("vector.");
  Passes kernel;
  kernel.Add("convert-scf-to-cf");
  kernel.AddIf(vectors, "convert-vector-to-llvm");
  kernel.Add(Format("convert-gpu-to-nvvm{{has-redux={}}}",
                    ComputeCapability(target.chip) >= 80));
  kernel.Add("convert-nvvm-to-llvm");
  kernel.Add("convert-to-llvm");
  kernel.Add("reconcile-unrealized-casts");
  passes.Add(kernel.On("gpu.module"));
  passes.Add(AttachTarget(target));
  passes.Add(
      mlir_version < 20
          ? std::string(kDebugInfo)
          : Format("{}{{emission-kind=DebugDirectivesOnly}}", kDebugInfo));
  passes.Add("gpu-module-to-binary{format=isa}");
}

void AddTaskPasses(const Survey& survey, Passes& passes) {
  passes.AddIf(survey.Has("async.func"), "async-func-to-async-runtime");
  passes.Add("async-to-async-runtime");
  passes.Add("async-runtime-ref-counting");
  passes.Add("convert-async-to-llvm");
}

// `gpu-to-llvm` follows a token across an `async.execute` only while that is
// still whole, and so one block. Outlining tasks first suits everything else.
void AddHostPasses(const Survey& survey, Passes& passes) {
  const bool tasks = survey.Has("async.");
  const bool tasks_last = tasks && survey.tokens_cross_tasks;
  if (tasks && !tasks_last) AddTaskPasses(survey, passes);
  passes.AddIf(!tasks_last, "convert-scf-to-cf");
  passes.AddIf(survey.Has("vector."), "convert-vector-to-llvm");
  if (HasAny(survey, {"math.", "complex.", "linalg."})) {
    passes.Add("convert-math-to-llvm");
    passes.Add("convert-math-to-libm");
  }
  passes.Add("gpu-to-llvm");
  if (tasks_last) {
    AddTaskPasses(survey, passes);
    passes.Add("convert-scf-to-cf");
    passes.Add("convert-func-to-llvm");
    passes.Add("convert-arith-to-llvm");
    passes.Add("convert-cf-to-llvm");
  }
  passes.Add("reconcile-unrealized-casts");
}

}  // namespace

Result<Target> ChooseTarget(const Survey& survey, std::string_view chip,
                            std::string_view features, bool for_simulator) {
  const bool takes_newest =
      for_simulator && HasAny(survey, {"llvm.inline_asm", "nvvm.inline_ptx"});
  Target target = survey.target.value_or(Target());
  if (!chip.empty()) {
    target.chip = Lowercase(chip);
    target.features.clear();
  }
  if (!features.empty()) target.features = Lowercase(features);
  if (target.chip.empty()) {
    const bool may_need_hopper =
        takes_newest || survey.has_clusters ||
        HasAny(survey, {"nvgpu.", "nvvm.", "gpu.cluster"});
    target.chip = may_need_hopper ? "sm_90a" : "sm_80";
  }
  const int capability = ComputeCapability(target.chip);
  if (capability == 0) {
    return Fail(kWrongUsage,
                "{} is not an NVIDIA chip such as sm_80 or sm_90a\nThe default "
                "pipeline makes PTX. For other targets, give a --pipeline.",
                Quote(target.chip));
  }
  // Before MLIR 22, a chip without a PTX version that knows it aborts LLVM.
  if (target.features.empty() && capability <= 90) {
    target.features = takes_newest ? "+ptx85" : "+ptx80";
  }
  return target;
}

std::string OutliningPipeline(const Survey& survey) {
  Passes passes;
  AddPassesUpToOutlining(survey, passes);
  return passes.On("builtin.module");
}

bool UsesAsyncRegionPass(const Survey& survey) {
  // The pass makes tokens leave tasks. MLIR 19 then cannot lower a loop, and
  // later versions pass a stream as an event.
  if (survey.Has("async.")) return false;
  return HasPlainOperations(survey) && !survey.has_host_shared_memory &&
         std::ranges::none_of(survey.functions, &Function::has_tokens);
}

std::string DefaultPipeline(const Survey& survey, const Target& target,
                            int mlir_version) {
  Passes passes;
  if (!survey.Unlowered().empty()) {
    AddCommonPasses(survey, passes);
    AddKernelPasses(survey, target, mlir_version, passes);
    AddHostPasses(survey, passes);
  }
  passes.Add(kDebugInfo);
  return passes.On("builtin.module");
}

}  // namespace mgpu::tools
