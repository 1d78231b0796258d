// The mgpu command's flags. This is the only file that knows CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/options.h"
#include "runtime/report/output_file.h"
#include "tools/command/subcommands.h"
#include "tools/diff/diff.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/interrupt.h"
#include "tools/process/process.h"
#include "tools/program/installation.h"
#include "tools/program/spec.h"
#include "tools/program/stand_ins.h"
#include "tools/timeline/page.h"

namespace mgpu::tools {
namespace {

using Words = std::vector<std::string>;

constexpr char kVersion[] = "mgpu "
#include "tools/command/version.inc"
    ;
constexpr char kRuntimeGroup[] = "Runtime settings";
constexpr char kFileGroup[] = "Options for a .mlir file";

// What the flags of every subcommand are read into.
struct Request {
  ProgramSpec spec;
  Environment settings;
  RunFlags run;
  ExploreOptions explore;
  TestFlags test;
  diff::DiffOptions diff;
};

bool IsSwitch(const OptionInfo& option) {
  return option.values == std::string_view("0|1");
}

// Leaves out a flag whose name the subcommand has given another meaning.
void AddSettings(CLI::App& app, Environment& settings) {
  for (const OptionInfo& option : OptionTable()) {
    if (app.get_option_no_throw(option.flag) != nullptr) continue;
    const auto store = [&settings, &option](const CLI::results_t& values) {
      settings[option.variable] = values.back();
      return true;
    };
    app.add_option(option.flag, store,
                   Format("{} [{}]", option.help, option.variable))
        ->type_name(option.values)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(kRuntimeGroup);
  }
}

// A flag with one value. If `value` is a list, the flag may be repeated.
template <typename T>
CLI::Option* Add(CLI::App& app, const char* name, const char* type, T& value,
                 const char* help) {
  return app.add_option(name, value, help)
      ->type_name(type)
      ->allow_extra_args(false);
}

CLI::Option* AddMlirChoice(CLI::App& app, std::string& mlir) {
  return Add(
      app, "--mlir", "N|DIR", mlir,
      "The MLIR to use: a version, or where it is installed [MGPU_MLIR]");
}

void AddFileFlags(CLI::App& app, ProgramSpec& spec) {
  for (CLI::Option* option : {
           AddMlirChoice(app, spec.mlir),
           Add(app, "--entry", "NAME", spec.entry,
               "The function to call, if not main"),
           Add(app, "--pipeline", "PASSES", spec.lowering.pipelines,
               "Flags or a pass pipeline for mlir-opt; the default pipeline "
               "lowers the rest"),
           Add(app, "--features", "+ptxNN", spec.lowering.features,
               "The PTX version"),
           Add(app, "--shared-lib", "FILE", spec.shared_libraries,
               "A library of functions that the file declares"),
           Add(app, "--keep", "DIR", spec.keep,
               "Keep the lowered IR and the PTX here"),
           app.add_flag("--no-instrument", spec.no_instrument,
                        "Do not check each load and store of the host"),
       }) {
    option->group(kFileGroup);
  }
}

// A subcommand that takes FILE.mlir or `-- PROGRAM`.
CLI::App& AddProgramCommand(CLI::App& app, const char* name, const char* help,
                            Request& request) {
  CLI::App& command = *app.add_subcommand(name, help);
  command
      .add_option("FILE.mlir", request.spec.file,
                  "The file to run; or give -- PROGRAM [ARGUMENTS] last")
      ->type_name("");
  command.add_flag("--stand-ins", request.spec.stand_ins,
                   "Replace ptxas and fatbinary, so that lowering to a cubin "
                   "or a fatbin needs no CUDA Toolkit");
  command.add_flag("-v,--verbose", request.spec.verbose,
                   "Print each command that mgpu runs");
  AddFileFlags(command, request.spec);
  AddSettings(command, request.settings);
  return command;
}

void AddRun(CLI::App& app, Request& request) {
  CLI::App& run = AddProgramCommand(
      app, "run", "Run a program on the simulator, with checks as errors",
      request);
  Add(run, "--html", "FILE", request.run.html,
      "Write the run's timeline as one web page");
  run.add_flag("--gdb", request.spec.debugger,
               "Run under gdb, which stops at each finding");
  run.add_flag("--print-pipeline", request.run.print_pipeline,
               "Print the file's default pipeline, and run nothing")
      ->group(kFileGroup);
}

void AddRunLimits(CLI::App& app, ExploreOptions& options) {
  Add(app, "--timeout", "SECONDS", options.timeout_seconds,
      "When a run counts as hung")
      ->capture_default_str();
  Add(app, "--jobs", "N", options.jobs,
      "Runs at a time; one for each core by default");
}

void AddExplore(CLI::App& app, Request& request) {
  CLI::App& explore = AddProgramCommand(
      app, "explore", "Run a program under many schedules, and compare them",
      request);
  Add(explore, "--runs", "N", request.explore.runs, "The most schedules to try")
      ->capture_default_str();
  AddRunLimits(explore, request.explore);
}

void AddTest(CLI::App& app, Request& request) {
  CLI::App& test = AddProgramCommand(
      app, "test", "Check a program's output, or that it has a finding",
      request);
  TestFlags& flags = request.test;
  Add(test, "--expect-output", "FILE", flags.expected_output,
      "What the program must print");
  Add(test, "--expect-finding", "KIND", flags.expected_finding,
      "The finding that each run must have, or schedule-dependent");
  Add(test, "--expect-message", "TEXT", flags.expected_messages,
      "What the finding must mention");
  Add(test, "--schedules", "N", flags.explore.runs, "How many schedules to try")
      ->capture_default_str();
  AddRunLimits(test, flags.explore);
}

void AddDiff(CLI::App& app, Request& request) {
  CLI::App& diff = *app.add_subcommand(
      "diff", "Run kernels on two backends, and show the first difference");
  diff::DiffOptions& options = request.diff;
  Add(diff, "A", "", options.sides[0],
      "A backend, the path of a library, or @RECORDING")
      ->capture_default_str();
  Add(diff, "B", "", options.sides[1], "Likewise")->capture_default_str();
  Add(diff, "--only", "TEXT", options.only,
      "Run the kernels whose names contain this");
  Add(diff, "--rows", "N", options.rows,
      "Rows of operands for each built-in kernel")
      ->capture_default_str();
  Add(diff, "--seed", "N", options.seed, "The seed of the operands");
  diff.add_flag("--all", options.all, "Go on after the first difference");
  Add(diff, "--record", "FILE", options.record, "Write B's results here");
  diff.add_flag("--compact", options.compact, "Make a smaller recording");
  Add(diff, "--jobs", "N", options.jobs, "Processes for each side");
  Add(diff, "--timeout", "SECONDS", options.timeout_seconds,
      "When a kernel counts as hung")
      ->capture_default_str();
  diff::FileOptions& file = options.file;
  for (CLI::Option* option : {
           Add(diff, "--ptx", "FILE", file.path,
               "Run this file's kernels, not the built-in ones"),
           Add(diff, "--grid", "X[,Y,Z]", file.grid, "Blocks")
               ->capture_default_str(),
           Add(diff, "--block", "X[,Y,Z]", file.block, "Threads in a block")
               ->capture_default_str(),
           Add(diff, "--shared-bytes", "N", file.shared_bytes,
               "Dynamic shared memory"),
           Add(diff, "--arg", "SPEC", file.arguments,
               "The next parameter: TYPE=VALUE, or a buffer as TYPE[COUNT] "
               "(random), TYPE[COUNT]=VALUE or TYPE[]=@FILE"),
           Add(diff, "--tolerance", "X", file.tolerance,
               "The relative and absolute error to allow"),
       }) {
    option->group("Options for your own kernels");
  }
  AddSettings(diff, request.settings);
}

void AddInfo(CLI::App& app, Request& request) {
  CLI::App& info = *app.add_subcommand(
      "info", "Show the backends, their devices and the MLIR that was found");
  AddMlirChoice(info, request.spec.mlir);
  AddSettings(info, request.settings);
}

// Lets `--leaks` stand for `--leaks=1`, and keeps CLI11 from taking the value
// in `--pipeline -pass` for a flag, or the word after `--trace=` for its value.
// CLI11 wants its arguments last first.
Words ForParser(const Words& words) {
  Words arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    const bool has_next = i + 1 < words.size();
    const auto option =
        std::ranges::find(OptionTable(), word, &OptionInfo::flag);
    if (option != OptionTable().end() && IsSwitch(*option)) {
      Options ignored;
      word += "=" + (has_next && option->set(words[i + 1], ignored) ? words[++i]
                                                                    : "1");
    } else if (word == "--pipeline" && has_next) {
      word += "=" + words[++i];
    }
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      word.pop_back();
      arguments.push_back(std::exchange(word, ""));
    }
    arguments.push_back(std::move(word));
  }
  std::ranges::reverse(arguments);
  return arguments;
}

Status CheckProgram(const CLI::App& command, const ProgramSpec& spec) {
  if (spec.file.empty() == spec.command.empty()) {
    return Fail(kWrongUsage,
                "give either a file or a program\nAs in `mgpu {0} FILE.mlir` "
                "or `mgpu {0} -- PROGRAM [ARGUMENTS]`.",
                command.get_name());
  }
  for (const CLI::Option* option : command.get_options()) {
    if (spec.file.empty() && option->count() > 0 &&
        option->get_group() == kFileGroup) {
      return Fail(kWrongUsage, "{} is for a .mlir file, not for -- PROGRAM",
                  option->get_name());
    }
  }
  return {};
}

Result<int> Diff(Request& request) {
  if (request.settings.contains("MGPU_BACKEND")) {
    return Fail(kWrongUsage, "name the backends as in `mgpu diff sim cuda`");
  }
  MGPU_ASSIGN_OR_RETURN(const Installation installation, FindInstallation());
  request.diff.library = installation.library;
  request.diff.settings = request.settings;
  return diff::DiffCommand(request.diff);
}

// Those of `--keep` are known only after lowering, and are checked then.
RunFiles FilesNamedBy(const Request& request) {
  const ProgramSpec& spec = request.spec;
  RunFiles files = FilesOf(OptionsOf(spec.settings));
  if (spec.file != "-") files.inputs.push_back({"the source", spec.file});
  for (const std::string& library : spec.shared_libraries) {
    files.inputs.push_back({"--shared-lib", library});
  }
  if (!spec.command.empty()) {
    files.inputs.push_back(
        {"the program", FindProgram(spec.command.front()).value_or("")});
    for (const std::string& argument : std::span(spec.command).subspan(1)) {
      if (IsFile(argument)) files.inputs.push_back({"the argument", argument});
    }
  }
  files.inputs.push_back({"--expect-output", request.test.expected_output});
  files.outputs.push_back({"--html", request.run.html, kPageKind});
  diff::AddFiles(request.diff, files);
  return files;
}

Result<int> Dispatch(const CLI::App& command, Request& request) {
  ProgramSpec& spec = request.spec;
  MGPU_ASSIGN_OR_RETURN(spec.settings, ResolveSettings(request.settings));
  spec.files = FilesNamedBy(request);
  MGPU_RETURN_IF_ERROR(CheckOutputs(spec.files));
  const std::string& name = command.get_name();
  if (name == "info" || name == "diff") {
    if (!spec.command.empty()) {
      return Fail(kWrongUsage, "mgpu {} takes no -- PROGRAM", name);
    }
    return name == "info" ? InfoCommand(spec.settings, spec.mlir)
                          : Diff(request);
  }
  MGPU_RETURN_IF_ERROR(CheckProgram(command, spec));
  CatchInterrupts();
  if (name == "explore") return ExploreCommand(spec, request.explore);
  if (name == "test") return TestCommand(spec, request.test);
  return RunCommand(spec, request.run);
}

Result<int> Main(const std::string& name, Words words) {
  if (std::ranges::count(kStandIns, name) > 0) {
    return RunStandIn(name, words).map([] { return 0; });
  }
  Request request;
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end()) {
    request.spec.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  CLI::App app(
      "Runs MLIR GPU programs without a GPU, and reports their ordering and "
      "memory bugs.",
      "mgpu");
  app.footer(
      "Exit codes: the program's own; 66 after a finding; 69 for what is not "
      "supported or not installed; 2 for wrong usage.");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(0, 1);
  AddRun(app, request);
  AddExplore(app, request);
  AddTest(app, request);
  AddDiff(app, request);
  AddInfo(app, request);
  try {
    app.parse(ForParser(words));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return Fail(kWrongUsage, "{}\nSee `mgpu {}--help`.", error.what(),
                chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kExitUsage;
  }
  return Dispatch(*app.get_subcommands().front(), request);
}

// Output that could not be written is a failure, lest a cut-off result be used.
Result<int> MainWithChecks(const std::string& name, Words words) {
  try {
    Result<int> code = Main(name, std::move(words));
    if (code == 0 && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
      return Fail(kToolFailed, "cannot write to standard output");
    }
    return code;
  } catch (const std::bad_alloc&) {
    return Fail(kToolFailed, "out of memory");
  }
}

}  // namespace
}  // namespace mgpu::tools

int main(int argc, char** argv) {
  namespace tools = mgpu::tools;
  tools::PrepareToRunPrograms();
  const mgpu::Result<int> code =
      tools::MainWithChecks(tools::BaseName(argv[0]), {argv + 1, argv + argc});
  tools::DieIfInterrupted();
  if (code) return *code;
  tools::PrintError(code.error());
  return tools::ExitCodeFor(code.error().kind);
}
