#include "tools/program/build_file.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <optional>
#include <regex>
#include <string>
#include <string_view>

#include "runtime/image/portable_name.h"
#include "runtime/report/output_file.h"
#include "runtime/result.h"
#include "support/elf_file.h"
#include "support/text.h"
#include "tools/mlir/compile.h"
#include "tools/mlir/lower.h"
#include "tools/mlir/toolchain.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/program/spec.h"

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

// The kinds of file that `--keep` leaves in the user's directory.

// Its start varies, but every operation is printed with its location.
bool HasLocations(std::string_view mlir) {
  return mlir.find(" loc(") != std::string_view::npos;
}

// The module's name is in the table of symbols, unless the file ends early.
bool IsCompiledMlir(std::string_view elf) {
  const std::optional<ElfFile> file = ElfFile::Read(elf);
  return !file || (file->sections().empty() && file->extent() > elf.size()) ||
         elf.find("LLVMDialectModule") != std::string_view::npos;
}

constexpr FileKind kLoweredKind = {"MLIR that mgpu lowered", "", HasLocations};
constexpr FileKind kLlvmIrKind = {"LLVM IR made from MLIR",
                                  "; ModuleID = 'LLVMDialectModule'"};
constexpr FileKind kObjectKind = {"code compiled from MLIR", ELFMAG,
                                  IsCompiledMlir};

// LLVM's PTX starts with a fixed comment. A file may also bring its own.
FileKind KindOfPtx(std::string_view ptx) {
  constexpr size_t kCommentBytes = 38;
  return {"PTX that mgpu kept", ptx.substr(0, kCommentBytes)};
}

// Writes the lowered IR and its PTX in `spec.keep`, and returns the stem under
// which to compile there. Writes nothing if one of those files, the compiler's
// included, would damage another.
Result<std::string> KeepLowered(const ProgramSpec& spec,
                                const std::string& lowered,
                                const Toolchain& toolchain) {
  const std::string name = spec.file == "-" ? "stdin" : BaseName(spec.file);
  std::string stem =
      Format("{}/{}", AbsolutePath(spec.keep), name.substr(0, name.rfind('.')));
  std::map<std::string, std::string> texts;
  RunFiles files = spec.files;
  const auto add = [&](std::string_view suffix, const FileKind& kind) {
    files.outputs.push_back({"--keep", Format("{}.{}", stem, suffix), kind});
    return files.outputs.back().path;
  };
  const std::map<std::string, std::string> modules = ExtractPtx(lowered);
  for (const auto& [module, ptx] : modules) {
    texts[add(Replace(module, "/", "_") + ".ptx", KindOfPtx(ptx))] = ptx;
  }
  MGPU_ASSIGN_OR_RETURN(texts[add("lowered.mlir", kLoweredKind)],
                        InCustomForm(lowered, toolchain));
  add("ll", kLlvmIrKind);
  add("o", kObjectKind);
  add("so", kObjectKind);
  MGPU_RETURN_IF_ERROR(CheckOutputs(files));

  MGPU_RETURN_IF_ERROR(MakeDirectory(spec.keep));
  for (const auto& [path, text] : texts) {
    MGPU_RETURN_IF_ERROR(WriteOutput(path, text));
  }
  return stem;
}

Result<Toolchain> ToolchainOf(const ProgramSpec& spec,
                              const Environment& for_tools) {
  MGPU_ASSIGN_OR_RETURN(Toolchain toolchain, FindToolchain(spec.mlir));
  toolchain.environment = for_tools;
  toolchain.verbose = spec.verbose;
  return toolchain;
}

Result<LoweringPlan> PlanOf(const ProgramSpec& spec,
                            const Toolchain& toolchain) {
  LoweringOptions options = spec.lowering;
  const Options settings = OptionsOf(spec.settings);
  options.chip = settings.chip;
  options.for_simulator = settings.backend == BackendChoice::kSim;
  options.check_indices =
      options.for_simulator && settings.check != CheckMode::kOff;
  options.check_host_indices = !spec.no_instrument;
  return PlanLowering(spec.file, options, toolchain);
}

}  // namespace

Result<Command> BuildFile(const ProgramSpec& spec,
                          const Installation& installation,
                          const std::string& scratch,
                          const Environment& for_tools) {
  MGPU_ASSIGN_OR_RETURN(const Toolchain toolchain,
                        ToolchainOf(spec, for_tools));
  MGPU_ASSIGN_OR_RETURN(const LoweringPlan plan, PlanOf(spec, toolchain));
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

  MGPU_ASSIGN_OR_RETURN(const std::string lowered, Lower(plan, toolchain));
  if (!spec.keep.empty()) {
    MGPU_ASSIGN_OR_RETURN(options.stem, KeepLowered(spec, lowered, toolchain));
  }
  MGPU_ASSIGN_OR_RETURN(const std::string object,
                        Compile(lowered, options, toolchain));
  Command command = {{installation.launcher, object, PortableName(entry.name),
                      entry.results.empty() ? "void" : "integer"}};
  // The hooks take the host's atomics for plain accesses, and so would miss the
  // order that they put between tasks.
  const bool hides_order =
      plan.survey.Has("async.") &&
      std::regex_search(
          lowered, std::regex("ordering = [1-9]|volatile_|llvm.inline_asm"));
  if (options.instrument && spec.shared_libraries.empty() && !hides_order) {
    command.environment.emplace("MGPU_INSTRUMENTED", "1");
  }
  command.environment["MGPU_SYMBOLIZER"] =
      FindSymbolizer(DirectoryOf(toolchain.llc)).value_or("");
  return command;
}

Result<std::string> PipelineOfFile(const ProgramSpec& spec,
                                   const Environment& for_tools) {
  MGPU_ASSIGN_OR_RETURN(const Toolchain toolchain,
                        ToolchainOf(spec, for_tools));
  MGPU_ASSIGN_OR_RETURN(const LoweringPlan plan, PlanOf(spec, toolchain));
  return plan.pipeline;
}

}  // namespace mgpu::tools
