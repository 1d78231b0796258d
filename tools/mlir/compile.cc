#include "tools/mlir/compile.h"

#include <sys/utsname.h>

#include "support/file.h"
#include "support/text.h"
#include "tools/process/files.h"

namespace mgpu::tools {
namespace {

// Whether `line` begins a function that MLIR made for a declaration with
// `llvm.emit_c_interface`, which only calls the C function.
bool BeginsCWrapper(std::string_view line, std::string_view llvm_ir) {
  if (!line.starts_with("define private ")) return false;
  line.remove_prefix(line.find('@') + 1);
  const std::string_view name = line.substr(0, line.find('('));
  const size_t last = llvm_ir.rfind(Format("@_mlir_ciface_{}(", name));
  return last != std::string_view::npos &&
         llvm_ir.substr(llvm_ir.rfind('\n', last) + 1).starts_with("declare ");
}

// A finding in a wrapper would name the declaration's line. Inlined, and with
// no lines of its own, it takes that of each call.
std::string WithCWrappersInlined(std::string_view llvm_ir) {
  std::vector<std::string> lines;
  bool in_wrapper = false;
  for (const std::string_view line : Split(llvm_ir, '\n')) {
    const size_t scope = line.rfind(" !dbg ");
    if (scope != std::string_view::npos && BeginsCWrapper(line, llvm_ir)) {
      in_wrapper = true;
      lines.push_back(Format("{} alwaysinline {{", line.substr(0, scope)));
      continue;
    }
    in_wrapper &= line != "}";
    lines.emplace_back(in_wrapper ? line.substr(0, line.rfind(", !dbg "))
                                  : line);
  }
  return Join(lines, "\n");
}

// `default<O0>` splits the coroutines of `async.execute` and optimizes nothing.
// ASan's pass serves only to put a call before every access, vectors included.
std::vector<std::string> OptCommand(const Toolchain& toolchain,
                                    bool instrument) {
  utsname system = {};
  uname(&system);
  std::vector<std::string> command = {
      toolchain.opt, Format("-mtriple={}-linux-gnu", system.machine)};
  if (!instrument) {
    command.emplace_back("-passes=default<O0>");
    return command;
  }
  command.insert(command.end(), {"-passes=default<O0>,forceattrs,asan",
                                 "-force-attribute=sanitize_address",
                                 "-asan-instrumentation-with-call-threshold=0",
                                 "-asan-memory-access-callback-prefix=__mgpu_",
                                 "-asan-constructor-kind=none", "-asan-stack=0",
                                 "-asan-globals=0", "-asan-opt=0"});
  return command;
}

// -Bsymbolic keeps the program's functions from yielding to the C library's
// of the same name. DT_RPATH, unlike DT_RUNPATH, wins over LD_LIBRARY_PATH.
std::vector<std::string> LinkCommand(const Toolchain& toolchain,
                                     const CompileOptions& options) {
  std::vector<std::string> command = {
      toolchain.linker, "-shared", "-Bsymbolic",         "--disable-new-dtags",
      "--eh-frame-hdr", "-o",      options.stem + ".so", options.stem + ".o"};
  if (options.instrument) command.emplace_back("--wrap=free");
  for (const std::string& library : options.libraries) {
    command.insert(command.end(), {library, "-rpath", DirectoryOf(library)});
  }
  return command;
}

}  // namespace

Result<std::string> Compile(std::string_view lowered,
                            const CompileOptions& options,
                            const Toolchain& toolchain) {
  MGPU_ASSIGN_OR_RETURN(
      const std::string llvm_ir,
      toolchain.Run({toolchain.mlir_translate, "-mlir-to-llvmir"}, lowered));
  MGPU_RETURN_IF_ERROR(WriteFile(options.stem + ".ll", llvm_ir));
  MGPU_ASSIGN_OR_RETURN(const std::string bitcode,
                        toolchain.Run(OptCommand(toolchain, options.instrument),
                                      WithCWrappersInlined(llvm_ir)));
  MGPU_RETURN_IF_ERROR(
      toolchain.Run({toolchain.llc, "-O0", "-relocation-model=pic",
                     "-filetype=obj", "-o", options.stem + ".o"},
                    bitcode));
  MGPU_RETURN_IF_ERROR(toolchain.Run(LinkCommand(toolchain, options)));
  return options.stem + ".so";
}

}  // namespace mgpu::tools
