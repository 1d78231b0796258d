#include "tools/diff/instruction_suite.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ptx/parse/type.h"
#include "support/format.h"
#include "tools/diff/case.h"
#include "tools/diff/operands.h"
#include "tools/diff/spellings.h"

namespace mgpu::tools::diff {
namespace {

constexpr uint32_t kThreads = 256;
constexpr std::string_view kRegisters = "dabce";

// Declares a register, and moves it between there and this thread's element of
// the parameter of the same name.
struct Column {
  std::string Declare() const {
    return kind == "pred" ? Format("  .reg .pred %{};\n", name)
                          : Format("  .reg .b{} %{};\n", 8 * bytes(), name);
  }
  std::string Load() const {
    if (kind != "pred") {
      return Locate() +
             Format("  ld.global.b{} %{}, [%at];\n", 8 * bytes(), name);
    }
    return Locate() + Format(
                          "  ld.global.b16 %flag, [%at];\n"
                          "  setp.ne.b16 %{}, %flag, 0;\n",
                          name);
  }
  std::string Store() const {
    if (kind != "pred") {
      return Locate() +
             Format("  st.global.b{} [%at], %{};\n", 8 * bytes(), name);
    }
    return Locate() + Format(
                          "  selp.b16 %flag, 1, 0, %{};\n"
                          "  st.global.b16 [%at], %flag;\n",
                          name);
  }
  std::string Locate() const {
    return Format(
        "  ld.param.u64 %at, [{}];\n  mad.wide.u32 %at, %row, {}, %at;\n", name,
        bytes());
  }
  uint32_t bytes() const { return SizeOf(StorageOf(kind)); }

  char name;
  std::string_view kind;
};

std::string Kernel(const Spelling& spelling, uint32_t rows) {
  std::string parameters;
  std::string operands;
  std::string prologue;
  for (size_t i = 0; i < spelling.kinds.size(); ++i) {
    const Column column{kRegisters[i], spelling.kinds[i]};
    parameters += Format("{}.param .u64 {}", i == 0 ? "" : ", ", column.name);
    operands += Format("{}%{}", i == 0 ? " " : ", ", column.name);
    prologue += column.Declare() + (i == 0 ? "" : column.Load());
  }
  const bool has_operands = spelling.text.find(' ') != std::string::npos;
  const bool uses_cells = spelling.text.find('[') != std::string::npos;
  const std::string cells = Format(R"(  .reg .b64 %global, %shared;
  .global .align 8 .b8 cells[{}];
  .shared .align 8 .b8 shared_cells[{}];
  mov.u64 %global, cells;
  mad.wide.u32 %global, %row, 8, %global;
  mov.u64 %shared, shared_cells;
  mad.wide.u32 %shared, %thread, 8, %shared;
)",
                                   uint64_t{8} * rows, 8 * kThreads);
  return Format(R"(.version 8.2
.target sm_90
.address_size 64
.visible .entry k({}) {{
  .reg .pred %p, %q;
  .reg .b16 %flag;
  .reg .b32 %thread, %row;
  .reg .b64 %at;
  mov.u32 %thread, %tid.x;
  mov.u32 %row, %ctaid.x;
  mad.lo.u32 %row, %row, {}, %thread;
{}{}  {}{};
{}  ret;
}}
)",
                parameters, kThreads, uses_cells ? cells : "", prologue,
                spelling.text, has_operands ? "" : operands,
                Column{kRegisters[0], spelling.kinds[0]}.Store());
}

Case MakeCase(const Spelling& spelling, uint32_t blocks, uint64_t seed) {
  const uint32_t rows = blocks * kThreads;
  Case launch{.image = Kernel(spelling, rows),
              .kernel = "k",
              .grid = {blocks, 1, 1},
              .block = {kThreads, 1, 1},
              .tolerance = spelling.tolerance};
  const sim::ptx::Type result = StorageOf(spelling.kinds[0]);
  launch.arguments.push_back({Argument::Role::kBuffer, result,
                              std::string(size_t{rows} * SizeOf(result), 0)});
  const std::vector<std::string_view> kinds(spelling.kinds.begin() + 1,
                                            spelling.kinds.end());
  const auto columns =
      MakeOperands(kinds, rows, seed << 32 ^ Digest(spelling.text));
  for (size_t i = 0; i < kinds.size(); ++i) {
    Argument& operand = launch.arguments.emplace_back(
        Argument{Argument::Role::kOperand, StorageOf(kinds[i])});
    for (const uint64_t value : columns[i]) operand.Append(value);
  }
  return launch;
}

}  // namespace

Suite InstructionSuite(uint32_t rows, uint64_t seed) {
  const uint32_t blocks = (rows + kThreads - 1) / kThreads;
  Suite suite;
  for (const Spelling& spelling : AllSpellings()) {
    suite.push_back(
        {spelling.text, [=] { return MakeCase(spelling, blocks, seed); }});
  }
  return suite;
}

}  // namespace mgpu::tools::diff
