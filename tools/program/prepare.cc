#include "tools/program/prepare.h"

#include <cstdio>
#include <optional>

#include "runtime/options.h"
#include "runtime/report/report_file.h"
#include "runtime/report/suppressions.h"
#include "runtime/result.h"
#include "support/file.h"
#include "tools/mlir/toolchain.h"
#include "tools/process/environment.h"
#include "tools/process/failure.h"
#include "tools/process/files.h"
#include "tools/process/shell.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/build_file.h"
#include "tools/program/installation.h"
#include "tools/program/report.h"
#include "tools/program/stand_ins.h"

namespace mgpu::tools {
namespace {

// Joins two lists with a colon. An empty item would mean the working directory.
std::string List(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second
                                         : Format("{}:{}", first, second);
}

// Makes a program that mgpu did not build use libmgpu.so: fills `directory` as
// tools/shims/redirect.cc expects, and adds the dynamic loader's variables to
// `environment`. All of `environment` then reaches the program's descendants,
// even through a harness that keeps only LD_PRELOAD.
Status Redirect(const Installation& installation,
                const TemporaryDirectory& directory, Environment& environment) {
  const std::string redirect = directory.File("libmgpu_redirect.so");
  MGPU_RETURN_IF_ERROR(MakeSymlink(installation.redirect, redirect));
  MGPU_RETURN_IF_ERROR(
      MakeSymlink(installation.hooks, directory.File("libmgpu_hooks.so")));
  for (const char* name :
       {"libmgpu.so", "libmlir_cuda_runtime.so", "libmlir_rocm_runtime.so"}) {
    MGPU_RETURN_IF_ERROR(
        MakeSymlink(installation.library, directory.File(name)));
  }
  environment["LD_AUDIT"] = List(redirect, Variable("LD_AUDIT"));
  environment["LD_PRELOAD"] = List(Variable("LD_PRELOAD"), redirect);
  environment["LD_LIBRARY_PATH"] =
      List(directory.path(), Variable("LD_LIBRARY_PATH"));
  // Under LD_AUDIT the loader sizes static TLS before it has seen the program's
  // libraries, and GCC's libtsan.so needs much of it.
  environment["GLIBC_TUNABLES"] = List("glibc.rtld.optional_static_tls=1048576",
                                       Variable("GLIBC_TUNABLES"));
  // ASan refuses to start after a preloaded library, lest that one hide its
  // functions. Ours passes on the few calls that it takes.
  environment["ASAN_OPTIONS"] =
      List("verify_asan_link_order=0", Variable("ASAN_OPTIONS"));

  std::string saved;
  for (const auto& [name, value] : environment) {
    saved += Format("{}={}", name, value) + '\0';
  }
  MGPU_RETURN_IF_ERROR(WriteFile(directory.File("environment"), saved));
  return {};
}

// What both building and running need.
struct Workspace {
  Installation installation;
  TemporaryDirectory scratch;
  Environment environment;  // For the stand-ins and the suppressions.
};

Result<Workspace> MakeWorkspace(const ProgramSpec& spec) {
  MGPU_ASSIGN_OR_RETURN(Installation installation, FindInstallation());
  MGPU_ASSIGN_OR_RETURN(TemporaryDirectory scratch,
                        TemporaryDirectory::Create());
  Environment environment;
  if (spec.stand_ins) {
    for (const std::string_view name : kStandIns) {
      MGPU_RETURN_IF_ERROR(
          MakeSymlink(installation.command, scratch.File(name)));
    }
    environment["PATH"] = List(scratch.path(), Variable("PATH"));
  }
  if (const std::string path = OptionsOf(spec.settings).suppressions;
      !path.empty()) {
    // Read once and copied, so that a mistake shows before a harness can hide
    // it, and a pipe serves every process.
    MGPU_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
    MGPU_RETURN_IF_ERROR(Suppressions::Parse(text, path));
    const std::string copy = scratch.File("suppressions");
    MGPU_RETURN_IF_ERROR(WriteFile(copy, text));
    environment["MGPU_SUPPRESSIONS"] = copy;
  }
  return Workspace{std::move(installation), std::move(scratch),
                   std::move(environment)};
}

void LayOver(Environment& lower, const Environment& upper) {
  for (const auto& [name, value] : upper) lower[name] = value;
}

// The program may change its directory before it loads the library.
void MakePathsAbsolute(Environment& environment) {
  for (const OptionInfo& option : OptionTable()) {
    const auto setting = environment.find(option.variable);
    if (setting == environment.end() || setting->second.empty() ||
        option.values != std::string_view("FILE")) {
      continue;
    }
    const bool on_path = setting->first == "MGPU_SYMBOLIZER" &&
                         setting->second.find('/') == std::string::npos;
    if (!on_path) setting->second = AbsolutePath(setting->second);
  }
}

Status PutUnderDebugger(Command& command) {
  if (!FindProgram("gdb")) {
    return Fail(kUnavailable, "--gdb needs gdb, which is not on PATH");
  }
  command.arguments.insert(
      command.arguments.begin(),
      {"gdb", "-q", "-ex", "set breakpoint pending on", "-ex",
       "break mgpuOnFinding", "-ex", "run", "--args"});
  return {};
}

class PreparedProgram final : public Program {
 public:
  PreparedProgram(ProgramSpec spec, Workspace workspace, Command command)
      : spec_(std::move(spec)),
        workspace_(std::move(workspace)),
        command_(std::move(command)) {}

  Result<ProgramRun> Run(const Environment& settings,
                         const RunOptions& options) const override {
    MGPU_ASSIGN_OR_RETURN(const TemporaryDirectory directory,
                          TemporaryDirectory::Create());
    Command command = command_;
    Environment& environment = command.environment;
    LayOver(environment, spec_.settings);
    LayOver(environment, workspace_.environment);
    LayOver(environment, settings);
    MakePathsAbsolute(environment);
    std::optional<ReportFile> users_report;
    if (const std::string& path = environment["MGPU_REPORT"]; !path.empty()) {
      MGPU_ASSIGN_OR_RETURN(users_report, ReportFile::Open(path));
    }
    environment["MGPU_REPORT"] = directory.File("report.jsonl");
    ReportFollower report(environment["MGPU_REPORT"], std::move(users_report));
    if (spec_.file.empty()) {
      MGPU_RETURN_IF_ERROR(
          Redirect(workspace_.installation, directory, environment));
    }
    if (spec_.verbose) {
      std::fprintf(stderr, "+ %s\n", ShellLine(command.arguments).c_str());
    }

    RunOptions following = options;
    following.keep_running = [&] {
      report.Poll();
      return !options.keep_running || options.keep_running();
    };
    MGPU_ASSIGN_OR_RETURN(Outcome outcome, tools::Run(command, following));
    report.Poll();
    return ProgramRun{std::move(outcome), report.findings()};
  }

  std::vector<std::string> CommandLine(
      const Environment& settings) const override {
    ProgramSpec spec = spec_;
    LayOver(spec.settings, settings);
    const std::string& command = workspace_.installation.command;
    const bool on_path = RealPath(FindProgram("mgpu").value_or("")) == command;
    std::vector<std::string> words = RunArguments(spec);
    words.insert(words.begin(), on_path ? "mgpu" : command);
    return words;
  }

 private:
  ProgramSpec spec_;
  Workspace workspace_;
  Command command_;
};

}  // namespace

Result<std::unique_ptr<Program>> PrepareProgram(const ProgramSpec& spec) {
  MGPU_ASSIGN_OR_RETURN(Workspace workspace, MakeWorkspace(spec));
  Command command;
  if (spec.file.empty()) {
    command = {spec.command,
               {{"MGPU_SYMBOLIZER", FindSymbolizer().value_or("")}}};
  } else {
    MGPU_ASSIGN_OR_RETURN(
        command, BuildFile(spec, workspace.installation,
                           workspace.scratch.path(), workspace.environment));
  }
  if (spec.debugger) MGPU_RETURN_IF_ERROR(PutUnderDebugger(command));
  return std::make_unique<PreparedProgram>(spec, std::move(workspace),
                                           std::move(command));
}

Result<std::string> PipelineOf(const ProgramSpec& spec) {
  MGPU_ASSIGN_OR_RETURN(const Workspace workspace, MakeWorkspace(spec));
  return PipelineOfFile(spec, workspace.environment);
}

}  // namespace mgpu::tools
