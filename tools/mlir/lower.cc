#include "tools/mlir/lower.h"

#include <cstdio>
#include <optional>

#include "support/file.h"
#include "support/text.h"
#include "tools/mlir/generic_ir.h"
#include "tools/mlir/index_checks.h"
#include "tools/mlir/known_sizes.h"
#include "tools/mlir/pipeline.h"
#include "tools/mlir/rewrite.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/shell.h"

namespace mgpu::tools {
namespace {

using Arguments = std::vector<std::string>;

Arguments MlirOpt(const Toolchain& toolchain, const Arguments& flags) {
  Arguments arguments = {toolchain.mlir_opt, "-mlir-print-debuginfo"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return arguments;
}

Result<Arguments> FlagsOf(std::string_view pipeline) {
  pipeline = Trim(pipeline);
  if (pipeline.starts_with('-')) return ShellWords(pipeline);
  const bool anchored =
      pipeline.starts_with("builtin.module(") || pipeline.starts_with("any(");
  return Arguments{anchored
                       ? Format("-pass-pipeline={}", pipeline)
                       : Format("-pass-pipeline=builtin.module({})", pipeline)};
}

bool IsProgram(std::string_view bytes) {
  return bytes.starts_with("\177ELF") || bytes.starts_with("#!");
}

// Returns generic IR whose locations name `file` as the user spelled it. `text`
// is its clean source, which is all that it holds if `as_saved` is set.
Result<std::string> Parse(const std::string& file, const std::string& text,
                          bool as_saved,
                          const std::vector<std::string>& pipelines,
                          const Toolchain& toolchain) {
  const auto command = [&](Arguments flags, const std::string& input) {
    flags.insert(flags.end(), {"-mlir-print-op-generic", "--", input});
    return MlirOpt(toolchain, flags);
  };
  // Where it can, the first pipeline reads the file itself, since it may load a
  // plugin that parsing needs. LLVM takes `@NAME` for a file of arguments.
  std::optional<std::string> ir;
  if (!as_saved || !IsFile(file) || file == "-" || file.starts_with('@') ||
      file.starts_with("/dev/") || file.starts_with("/proc/")) {
    const std::string name = file == "-" ? "<stdin>" : file;
    MGPU_ASSIGN_OR_RETURN(ir, toolchain.Run(command({}, "-"), text, name));
    ir = WithSourceRenamed(*ir, "<stdin>", name);
  }
  for (const std::string& pipeline : pipelines) {
    MGPU_ASSIGN_OR_RETURN(const Arguments flags, FlagsOf(pipeline));
    MGPU_ASSIGN_OR_RETURN(
        ir, toolchain.Run(command(flags, ir ? "-" : file), ir.value_or("")));
  }
  return ir ? *std::move(ir) : toolchain.Run(command({}, file));
}

Result<std::string> ReadAndParse(const std::string& file,
                                 const std::vector<std::string>& pipelines,
                                 const Toolchain& toolchain) {
  MGPU_ASSIGN_OR_RETURN(const std::string bytes,
                        ReadFile(file == "-" ? "/dev/stdin" : file));
  const std::string text = CleanSource(bytes);
  if (IsProgram(text)) {
    return Fail(kWrongUsage,
                "{} is a program, not MLIR\nPut two dashes before it: -- {}",
                Quote(file), ShellLine({&file, 1}));
  }
  return Parse(file, text, text == bytes, pipelines, toolchain)
      .map_error([&](Error error) {
        const std::string_view advice = AdviceOnSyntax(text, toolchain.version);
        if (!advice.empty()) error.message += Format("\n{}", advice);
        return error;
      });
}

void WarnOfMixedFunctions(const LoweringPlan& plan) {
  for (const Function& function : plan.survey.functions) {
    if (!function.has_tokens || !function.first_plain_operation) continue;
    const std::string place =
        Printable(Place(plan.generic_ir, *function.first_plain_operation));
    const std::string warning = Format(
        "mgpu: warning: function {} mixes GPU operations with and without "
        "async tokens{}\n"
        "  The host waits for each one without a token, but nothing orders it "
        "after other pending work.\n"
        "  Give it a token to say what it depends on.\n",
        Quote(function.name), place.empty() ? "" : ", first at " + place);
    std::fputs(warning.c_str(), stderr);
  }
}

std::string_view AdviceOnWhatIsLeft(const Survey& survey) {
  if (survey.Has("transform.")) {
    return "To apply the file's transform script and then drop it: "
           "--pipeline='-transform-interpreter "
           "-test-transform-dialect-erase-schedule'.";
  }
  if (survey.Has("gpu.mem") || survey.Has("gpu.alloc") ||
      survey.Has("gpu.dealloc")) {
    return "MLIR lowers an async memory operation only if it takes exactly one "
           "token, and its memrefs have no strides or offset.\n"
           "`gpu.wait async [...]` makes one token of none, or of several.";
  }
  return "Give --pipeline the passes that do; they run first.";
}

Status CheckNothingIsLeft(std::string_view lowered) {
  const Survey survey = SurveyModule(lowered);
  std::vector<std::string> names = survey.Unlowered();
  if (names.empty()) return {};
  // Casts only surround what is really left.
  if (names.size() > 1) std::erase(names, "builtin.unrealized_conversion_cast");
  for (std::string& name : names) {
    const std::string place = Place(lowered, survey.operations.at(name));
    if (!place.empty()) name += Format(" ({})", place);
  }
  return Fail(kUnavailable, "the default pipeline cannot lower {}\n{}",
              Join(names, ", "), AdviceOnWhatIsLeft(survey));
}

}  // namespace

Result<LoweringPlan> PlanLowering(const std::string& file,
                                  const LoweringOptions& options,
                                  const Toolchain& toolchain) {
  LoweringPlan plan;
  plan.for_simulator = options.for_simulator;
  MGPU_ASSIGN_OR_RETURN(plan.generic_ir,
                        ReadAndParse(file, options.pipelines, toolchain));
  plan.survey = SurveyModule(plan.generic_ir);
  MGPU_ASSIGN_OR_RETURN(const Target target,
                        ChooseTarget(plan.survey, options.chip,
                                     options.features, options.for_simulator));
  plan.pipeline = DefaultPipeline(plan.survey, target, toolchain.version);
  plan.generic_ir = WithPortableNames(WithoutTargets(plan.generic_ir));
  if (!UsesAsyncRegionPass(plan.survey)) {
    WarnOfMixedFunctions(plan);
    plan.generic_ir = GiveTokensToPlainOperations(plan.generic_ir);
  }
  if (!options.check_indices) return plan;
  // Only outlining shows which loops and functions run in a kernel.
  if (plan.survey.has_mapped_loops || plan.survey.Has("func.call")) {
    MGPU_ASSIGN_OR_RETURN(
        plan.generic_ir,
        toolchain.Run(MlirOpt(toolchain, {"-mlir-print-op-generic",
                                          "-pass-pipeline=" +
                                              OutliningPipeline(plan.survey)}),
                      plan.generic_ir));
  }
  plan.generic_ir =
      WithIndexChecks(plan.generic_ir, options.check_host_indices);
  return plan;
}

Result<std::string> Lower(const LoweringPlan& plan, Toolchain toolchain) {
  // MLIR reads this variable first, and fails if it names no libdevice.
  toolchain.environment["CUDA_ROOT"] = toolchain.cuda_toolkit.value_or("");
  MGPU_ASSIGN_OR_RETURN(
      std::string lowered,
      toolchain.Run(MlirOpt(toolchain, {"-mlir-print-op-generic",
                                        "-pass-pipeline=" + plan.pipeline}),
                    plan.generic_ir));
  MGPU_RETURN_IF_ERROR(CheckNothingIsLeft(lowered));
  return plan.for_simulator ? WithKnownSizes(lowered, plan.generic_ir)
                            : lowered;
}

Result<std::string> InCustomForm(std::string_view generic_ir,
                                 const Toolchain& toolchain) {
  return toolchain.Run(MlirOpt(toolchain, {}), generic_ir);
}

std::map<std::string, std::string> ExtractPtx(std::string_view lowered) {
  std::map<std::string, std::string> modules;
  for (const std::string_view line : Split(lowered, '\n')) {
    const std::optional<Operation> binary = ParseOperation(line);
    if (!binary || binary->name != "gpu.binary") continue;
    const auto name = Lookup(binary->properties, "sym_name");
    for (const std::string_view object :
         Items(Lookup(binary->properties, "objects").value_or(""))) {
      const auto assembly = Lookup(Items(object), "assembly");
      if (!assembly) continue;
      std::string ptx = FromLiteral(*assembly);
      if (ptx.ends_with('\0')) ptx.pop_back();
      modules.emplace(FromLiteral(name.value_or("")), std::move(ptx));
    }
  }
  return modules;
}

}  // namespace mgpu::tools
