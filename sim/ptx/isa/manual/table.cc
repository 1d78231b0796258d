#include "sim/ptx/isa/manual/table.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/result.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/family.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::ptx {
namespace {

constexpr std::string_view kMarker =
    "<!-- The rest is written by: bazel run //sim/ptx/isa/manual:update -->\n";

std::string Section(const Family& family) {
  std::string text = Format("\n### {}\n", family.title);
  if (!family.opcodes.empty()) {
    text += "\n| Instruction | Forms |\n| --- | --- |\n";
  }
  for (const Opcode& opcode : family.opcodes) {
    text += Format("| `{}` | {} |\n", opcode.name,
                   Join(Split(opcode.forms, '|'), "\\|"));
  }
  if (family.extern_names != nullptr) {
    text += Format("\nExternal functions: `{}`.\n",
                   Join(family.extern_names(), "`, `"));
  }
  return text;
}

}  // namespace

Result<std::string> WithCurrentTables(std::string_view page) {
  const size_t marker = page.find(kMarker);
  if (marker == std::string_view::npos) {
    return Fail(Kind::kInvalidArgument, "{} lacks the line {}", kManualPath,
                kMarker);
  }
  std::string text(page.substr(0, marker + kMarker.size()));
  for (const Family& family : Families()) text += Section(family);
  return text;
}

}  // namespace mgpu::sim::ptx
