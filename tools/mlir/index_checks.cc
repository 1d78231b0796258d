#include "tools/mlir/index_checks.h"

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "support/format.h"
#include "support/text.h"
#include "tools/mlir/generic_ir.h"

namespace mgpu::tools {
namespace {

using Views = std::vector<std::string_view>;

// The position of the memref among an access's operands. Its indices follow.
std::optional<size_t> MemrefOperand(std::string_view name) {
  if (name == "memref.load" || name == "affine.load") return 0;
  if (name == "memref.store" || name == "affine.store" ||
      name == "memref.atomic_rmw") {
    return 1;
  }
  return std::nullopt;
}

// "4" and "?" for `memref<4x?xf32>`.
Views SizesOf(std::string_view type) {
  Views sizes;
  type.remove_prefix(type.find('<') + 1);
  while (true) {
    const size_t end = type.find_first_not_of("0123456789?");
    if (end == 0 || end == std::string_view::npos || type[end] != 'x') break;
    sizes.push_back(type.substr(0, end));
    type.remove_prefix(end + 1);
  }
  return sizes;
}

class Rewriter {
 public:
  void Add(std::string_view line) {
    if (line.starts_with('#') || line.starts_with('!')) {
      const size_t equals = line.find(" = ");
      if (equals != std::string_view::npos) {
        aliases_[line.substr(0, equals)] = line.substr(equals + 3);
      }
    }
    if (kernel_indent_ && line.find_first_not_of(' ') == kernel_indent_ &&
        Trim(line).starts_with("})")) {
      kernel_indent_.reset();
    }
    const std::optional<Operation> operation = ParseOperation(line);
    if (operation && !kernel_indent_ &&
        (operation->name == "gpu.launch" || operation->name == "gpu.module")) {
      kernel_indent_ = operation->indent;
    }
    const std::optional<size_t> memref =
        operation ? MemrefOperand(operation->name) : std::nullopt;
    if (!kernel_indent_ || !memref || *memref >= operation->inputs.size()) {
      lines_.emplace_back(line);
      return;
    }
    // Unless the memref is a view, its first index is checked last, so that an
    // access which leaves its buffer is reported with the buffer and the bytes.
    const std::string_view type = Resolve(operation->inputs[*memref]);
    const Views sizes = SizesOf(type);
    const bool is_view = Mentions(type, "strided");
    for (size_t i = is_view ? 0 : 1; i < sizes.size(); ++i) {
      Check(*operation, *memref, i, sizes[i]);
    }
    lines_.emplace_back(line);
    if (!is_view && !sizes.empty()) Check(*operation, *memref, 0, sizes[0]);
  }

  std::string Text() const { return Join(lines_, "\n"); }

 private:
  std::string_view Resolve(std::string_view name) const {
    const auto found = aliases_.find(name);
    return found == aliases_.end() ? name : found->second;
  }

  // Adds an operation at the place of `access`, and returns its result.
  std::string Emit(const Operation& access, std::string_view operation) {
    const std::string result = Format("%mgpu.index.{}", lines_.size());
    lines_.push_back(Format("{}{} = {} {}", std::string(access.indent, ' '),
                            result, operation, access.location));
    return result;
  }

  std::string Constant(const Operation& access, std::string_view value) {
    return Emit(
        access,
        Format(R"("arith.constant"() <{{value = {} : index}}> : () -> index)",
               value));
  }

  std::string Index(const Operation& access, size_t memref, size_t dimension) {
    const auto indices = std::span(access.operands).subspan(memref + 1);
    if (access.dialect() != "affine") return std::string(indices[dimension]);
    std::optional<std::string_view> name = Lookup(access.properties, "map");
    if (!name) name = Lookup(Items(access.attributes), "map");
    const std::string_view map = Resolve(name.value_or(""));
    const size_t arrow = map.find("->");
    const Views results = Items(map.substr(arrow, map.size() - arrow - 1));
    return Emit(
        access,
        Format(R"("affine.apply"({}) {{map = {}-> ({})>}} : ({}) -> index)",
               Join(indices, ", "), map.substr(0, arrow), results.at(dimension),
               Join(std::span(access.inputs).subspan(memref + 1), ", ")));
  }

  void Check(const Operation& access, size_t memref, size_t dimension,
             std::string_view size) {
    // That is how dynamic shared memory is declared.
    if (size == "0") return;
    const auto widen = [&](const std::string& value) {
      return Emit(access,
                  Format(R"("arith.index_cast"({}) : (index) -> i64)", value));
    };
    const std::string index = widen(Index(access, memref, dimension));
    const std::string end = widen(
        size != "?"
            ? Constant(access, size)
            : Emit(access,
                   Format(R"("memref.dim"({}, {}) : ({}, index) -> index)",
                          access.operands[memref],
                          Constant(access, std::to_string(dimension)),
                          access.inputs[memref])));
    const std::string assembly =
        Format("{{ .reg .pred {0}; setp.ge.u64 {0}, $0, $1; @{0} trap; }}",
               Format("mgpu_outside_dimension_{}", dimension));
    lines_.push_back(Format(
        R"({}"llvm.inline_asm"({}, {}) {{asm_string = {}, constraints = "l,l", )"
        "has_side_effects}} : (i64, i64) -> () {}",
        std::string(access.indent, ' '), index, end, ToLiteral(assembly),
        access.location));
  }

  std::vector<std::string> lines_;
  std::map<std::string_view, std::string_view> aliases_;
  std::optional<size_t> kernel_indent_;  // Of the operation that holds kernels.
};

}  // namespace

std::string WithIndexChecks(std::string_view generic_ir) {
  Rewriter rewriter;
  for (const std::string_view line : Split(generic_ir, '\n'))
    rewriter.Add(line);
  return rewriter.Text();
}

}  // namespace mgpu::tools
