// The mgpu command's flags. This is the only file that knows CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "runtime/options.h"
#include "runtime/text.h"
#include "tools/command/info.h"
#include "tools/command/run.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/interrupt.h"
#include "tools/program/spec.h"
#include "tools/program/stand_ins.h"

namespace mgpu::tools {
namespace {

using Words = std::vector<std::string>;

constexpr char kRuntimeGroup[] = "Runtime settings";
constexpr char kFileGroup[] = "Options for a .mlir file";

// What the flags of every subcommand are read into.
struct Request {
  ProgramSpec spec;
  Environment settings;
  RunFlags run;
};

bool IsSwitch(const OptionInfo& option) {
  return option.values == std::string_view("0|1");
}

void AddSettings(CLI::App& app, Environment& settings) {
  for (const OptionInfo& option : OptionTable()) {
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

CLI::Option* AddMlirChoice(CLI::App& app, std::string& mlir) {
  return app
      .add_option("--mlir", mlir,
                  "The MLIR to use: a version, or where it is installed "
                  "[MGPU_MLIR]")
      ->type_name("N|DIR");
}

void AddFileFlags(CLI::App& app, ProgramSpec& spec) {
  const auto add = [&](const char* name, auto& value, const char* type,
                       const char* help) {
    app.add_option(name, value, help)
        ->type_name(type)
        ->allow_extra_args(false)
        ->group(kFileGroup);
  };
  AddMlirChoice(app, spec.mlir)->group(kFileGroup);
  add("--entry", spec.entry, "NAME", "The function to call, if not main");
  add("--pipeline", spec.lowering.pipelines, "PASSES",
      "Run mlir-opt with these flags or this pass pipeline first; the default "
      "pipeline lowers what is left. May be repeated");
  add("--chip", spec.lowering.chip, "sm_NN",
      "The chip to compile kernels for, if not the file's own");
  add("--features", spec.lowering.features, "+ptxNN", "The PTX version");
  add("--shared-lib", spec.shared_libraries, "FILE",
      "A library of functions that the file declares. May be repeated");
  add("--keep", spec.keep, "DIR", "Keep the lowered IR and the PTX here");
  app.add_flag("--no-instrument", spec.no_instrument,
               "Do not check each load and store of the host")
      ->group(kFileGroup);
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
  run.add_flag("--gdb", request.spec.debugger,
               "Run under gdb, which stops at each finding");
  run.add_flag("--print-pipeline", request.run.print_pipeline,
               "Print the file's default pipeline, and run nothing")
      ->group(kFileGroup);
}

void AddInfo(CLI::App& app, Request& request) {
  CLI::App& info = *app.add_subcommand(
      "info", "Show the backends, their devices and the MLIR that was found");
  AddMlirChoice(info, request.spec.mlir);
  AddSettings(info, request.settings);
}

// Lets `--leaks` stand for `--leaks=1`, and keeps CLI11 from taking the value
// in `--pipeline -pass` for a flag. CLI11 wants its arguments last first.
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
    arguments.insert(arguments.begin(), std::move(word));
  }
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

Result<int> Dispatch(const CLI::App& command, Request& request) {
  ProgramSpec& spec = request.spec;
  MGPU_ASSIGN_OR_RETURN(spec.settings, ResolveSettings(request.settings));
  if (command.get_name() == "info")
    return InfoCommand(spec.settings, spec.mlir);
  MGPU_RETURN_IF_ERROR(CheckProgram(command, spec));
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
  app.require_subcommand(0, 1);
  AddRun(app, request);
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
  CatchInterrupts();
  return Dispatch(*app.get_subcommands().front(), request);
}

}  // namespace
}  // namespace mgpu::tools

int main(int argc, char** argv) {
  namespace tools = mgpu::tools;
  const mgpu::Result<int> code =
      tools::Main(tools::BaseName(argv[0]), {argv + 1, argv + argc});
  tools::DieIfInterrupted();
  if (code) return *code;
  const std::string message = mgpu::Printable(code.error().message);
  std::fprintf(stderr, "mgpu: error: %s\n",
               mgpu::Join(mgpu::Lines(message), "\n  ").c_str());
  return tools::ExitCodeFor(code.error().kind);
}
