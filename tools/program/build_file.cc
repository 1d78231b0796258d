#include "tools/program/build_file.h"

#include <algorithm>
#include <array>

#include "runtime/image/portable_name.h"
#include "support/text.h"
#include "tools/mlir/compile.h"
#include "tools/mlir/lower.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/program/kept_files.h"

namespace mgpu::tools {
namespace {

Result<Function> FindEntry(const Survey& survey, const ProgramSpec& spec) {
  const std::string name =
      spec.entry.empty() ? "main" : spec.entry.substr(spec.entry[0] == '@');
  const auto entry = std::ranges::find(survey.functions, name, &Function::name);
  if (entry == survey.functions.end()) {
    std::vector<std::string> candidates;
    for (const Function& function : survey.functions) {
      if (function.parameters.empty())
        candidates.push_back(Quote(function.name));
    }
    return Fail(
        kWrongUsage, "{} defines no function {}\n{}", Quote(spec.file),
        Quote(name),
        candidates.empty()
            ? "It needs one without arguments to start from."
            : Format("Choose one with --entry: {}.", Join(candidates, ", ")));
  }
  constexpr std::array<std::string_view, 6> kResults = {"",    "i8",  "i16",
                                                        "i32", "i64", "index"};
  const std::string result = Join(entry->results, ", ");
  if (!entry->parameters.empty() || std::ranges::count(kResults, result) == 0) {
    return Fail(kWrongUsage,
                "function {} has the type ({}) -> ({})\nAn entry takes no "
                "arguments, and returns nothing or an exit code: i8 to i64, or "
                "index.",
                Quote(name), Join(entry->parameters, ", "), result);
  }
  return *entry;
}

// The dynamic loader splits a search path at colons and expands `$`, so a
// library in such a directory is reached through a link in `scratch`.
Status MakeLoadable(std::vector<std::string>& libraries,
                    const std::string& scratch) {
  for (size_t i = 0; i < libraries.size(); ++i) {
    const std::string directory = DirectoryOf(libraries[i]);
    if (directory.find_first_of(":$") == std::string::npos) continue;
    const std::string link = Format("{}/lib{}", scratch, i);
    MGPU_RETURN_IF_ERROR(MakeSymlink(directory, link));
    libraries[i] = Format("{}/{}", link, BaseName(libraries[i]));
  }
  return {};
}

// The hooks come first, since they wrap `printMemref*`.
Result<std::vector<std::string>> Libraries(const ProgramSpec& spec,
                                           const Installation& installation,
                                           const Toolchain& toolchain,
                                           bool instrument) {
  std::vector<std::string> libraries;
  if (instrument) libraries.push_back(installation.hooks);
  libraries.push_back(installation.library);
  for (const std::string& library : spec.shared_libraries) {
    if (!IsFile(library)) {
      return Fail(kWrongUsage, "--shared-lib: there is no file {}",
                  Quote(library));
    }
    libraries.push_back(AbsolutePath(library));
  }
  libraries.insert(libraries.end(), toolchain.support_libraries.begin(),
                   toolchain.support_libraries.end());
  return libraries;
}

LoweringOptions LoweringOf(const ProgramSpec& spec) {
  LoweringOptions options = spec.lowering;
  options.for_simulator =
      OptionsOf(spec.settings).backend == BackendChoice::kSim;
  return options;
}

}  // namespace

Result<Command> BuildFile(const ProgramSpec& spec,
                          const Installation& installation,
                          const std::string& scratch,
                          const Environment& for_tools) {
  MGPU_ASSIGN_OR_RETURN(const Toolchain toolchain, FindToolchain(spec.mlir));
  const ToolRunner runner = {for_tools, spec.verbose};
  MGPU_ASSIGN_OR_RETURN(
      const LoweringPlan plan,
      PlanLowering(spec.file, LoweringOf(spec), toolchain, runner));
  MGPU_ASSIGN_OR_RETURN(const Function entry, FindEntry(plan.survey, spec));

  const Options settings = OptionsOf(spec.settings);
  CompileOptions options;
  options.instrument = !spec.no_instrument && MayBeSimulated(settings) &&
                       settings.check != CheckMode::kOff;
  options.stem = scratch + "/program";
  MGPU_ASSIGN_OR_RETURN(
      options.libraries,
      Libraries(spec, installation, toolchain, options.instrument));
  MGPU_RETURN_IF_ERROR(MakeLoadable(options.libraries, scratch));

  MGPU_ASSIGN_OR_RETURN(const std::string lowered,
                        Lower(plan, toolchain, runner));
  if (!spec.keep.empty()) {
    MGPU_ASSIGN_OR_RETURN(options.stem,
                          KeepLowered(spec, lowered, toolchain, runner));
  }
  MGPU_ASSIGN_OR_RETURN(const std::string object,
                        Compile(lowered, options, toolchain, runner));
  Command command = {{installation.launcher, object, PortableName(entry.name),
                      entry.results.empty() ? "void" : "integer"}};
  if (options.instrument && spec.shared_libraries.empty()) {
    command.environment.emplace("MGPU_INSTRUMENTED", "1");
  }
  command.environment["MGPU_SYMBOLIZER"] =
      FindSymbolizer(DirectoryOf(toolchain.llc)).value_or("");
  return command;
}

Result<std::string> PipelineOfFile(const ProgramSpec& spec,
                                   const Environment& for_tools) {
  MGPU_ASSIGN_OR_RETURN(const Toolchain toolchain, FindToolchain(spec.mlir));
  MGPU_ASSIGN_OR_RETURN(const LoweringPlan plan,
                        PlanLowering(spec.file, LoweringOf(spec), toolchain,
                                     {for_tools, spec.verbose}));
  return plan.pipeline;
}

}  // namespace mgpu::tools
