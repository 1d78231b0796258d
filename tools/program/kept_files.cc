#include "tools/program/kept_files.h"

#include <elf.h>

#include <map>
#include <optional>
#include <string_view>

#include "runtime/report/output_file.h"
#include "support/elf_file.h"
#include "support/text.h"
#include "tools/mlir/lower.h"
#include "tools/process/files.h"

namespace mgpu::tools {
namespace {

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

}  // namespace

Result<std::string> KeepLowered(const ProgramSpec& spec,
                                const std::string& lowered,
                                const Toolchain& toolchain,
                                const ToolRunner& runner) {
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
                        InCustomForm(lowered, toolchain, runner));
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

}  // namespace mgpu::tools
