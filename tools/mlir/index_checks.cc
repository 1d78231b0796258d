#include "tools/mlir/index_checks.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "support/format.h"
#include "support/number.h"
#include "support/text.h"
#include "tools/mlir/generic_ir.h"

namespace mgpu::tools {
namespace {

using Views = std::vector<std::string_view>;
// The first and last indices that an access reaches in one dimension.
using Indices = std::vector<std::string>;

// The operations whose first operand is a memref, and those whose second is.
// Its indices follow it.
constexpr auto kLoads = std::to_array<std::string_view>(
    {"affine.load", "affine.vector_load", "gpu.subgroup_mma_load_matrix",
     "memref.load", "vector.load", "vector.transfer_read"});
constexpr auto kStores = std::to_array<std::string_view>(
    {"affine.store", "affine.vector_store", "gpu.subgroup_mma_store_matrix",
     "memref.atomic_rmw", "memref.store", "vector.store",
     "vector.transfer_write"});

constexpr std::string_view kHostCheck = "mgpuCheckHostIndex";

std::optional<size_t> MemrefOperand(std::string_view name) {
  if (std::ranges::count(kLoads, name) != 0) return 0;
  if (std::ranges::count(kStores, name) != 0) return 1;
  return std::nullopt;
}

// `d1` and `0` for `affine_map<(d0, d1) -> (d1, 0)>`.
Views ResultsOf(std::string_view map) {
  const size_t arrow = map.find("->");
  if (arrow == std::string_view::npos) return {};
  return Items(map.substr(arrow, map.size() - arrow - 1));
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

struct Memref {
  std::string_view value;
  std::string_view type;
};

// The offsets, sizes or strides of a `memref.subview`, each a number or a
// value. The values are taken off the front of `operands`.
Views MixedOf(const Operation& subview, std::string_view key,
              std::span<const std::string_view>& operands) {
  constexpr std::string_view kDynamic = "-9223372036854775808";
  const std::string_view array = Lookup(subview.properties, key).value_or("");
  const size_t colon = array.find(':');
  if (colon == std::string_view::npos) return {};
  Views mixed =
      SplitOutside(array.substr(colon + 1, array.size() - colon - 2), ',');
  for (std::string_view& item : mixed) {
    if (item != kDynamic || operands.empty()) continue;
    item = operands.front();
    operands = operands.subspan(1);
  }
  return mixed;
}

class Rewriter {
 public:
  explicit Rewriter(bool on_host) : on_host_(on_host) {}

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
    if (operation) {
      // Sibling regions use the same names.
      subviews_.erase(operation->results);
      if (operation->name == "memref.subview") {
        subviews_.emplace(operation->results, *operation);
      }
    }
    // The region of a `vector.mask` may hold nothing else.
    const bool is_masked = std::exchange(
        follows_mask_, operation && operation->name == "vector.mask");
    if (operation && !is_masked && (kernel_indent_ || on_host_)) {
      AddOperation(*operation, line);
    } else {
      lines_.emplace_back(line);
    }
    if (operation && operation->name == "builtin.module") {
      modules_.push_back({operation->indent, lines_.size() - 1});
    }
    if (!modules_.empty() && Trim(line).starts_with("})") &&
        line.find_first_not_of(' ') == modules_.back().indent) {
      modules_.pop_back();
    }
  }

  std::string Text() const { return Join(lines_, "\n"); }

 private:
  struct OpenModule {
    size_t indent = 0;
    size_t line = 0;
    bool declares_check = false;
  };

  void AddOperation(const Operation& operation, std::string_view line) {
    const std::optional<size_t> memref = MemrefOperand(operation.name);
    const std::string_view type = memref && *memref < operation.inputs.size()
                                      ? Resolve(operation.inputs[*memref])
                                      : "";
    if (!memref || !type.starts_with("memref<")) {
      lines_.emplace_back(line);
      return;
    }
    const Views sizes = SizesOf(type);
    const std::vector<uint64_t> widths =
        Widths(operation, *memref, sizes.size());
    const Memref accessed = {operation.operands[*memref], type};
    std::vector<Indices> reached(sizes.size());
    const auto check = [&](size_t i) {
      if (widths[i] == 0) return;
      reached[i] = {Index(operation, *memref, i)};
      if (widths[i] > 1) {
        reached[i].push_back(Apply(operation, "addi", reached[i][0],
                                   std::to_string(widths[i] - 1)));
      }
      Check(operation, accessed, i, reached[i]);
    };
    // Unless the memref is a view, its first index is checked last, so that an
    // access which leaves its buffer is reported with the buffer and the bytes.
    const bool is_view = Mentions(type, "strided");
    for (size_t i = is_view ? 0 : 1; i < sizes.size(); ++i) check(i);
    lines_.emplace_back(line);
    if (!is_view && !sizes.empty()) check(0);
    CheckSource(operation, accessed, reached);
  }

  // A subview may reach past the memref that it is cut from, as the last tile
  // of a row does. An access through it may not.
  void CheckSource(const Operation& access, const Memref& view,
                   const std::vector<Indices>& in_view) {
    const auto found = subviews_.find(view.value);
    if (found == subviews_.end()) return;
    const Operation& subview = found->second;
    const Memref source = {subview.operands[0], Resolve(subview.inputs[0])};
    auto values = std::span(subview.operands).subspan(1);
    const Views offsets = MixedOf(subview, "static_offsets", values);
    const Views sizes = MixedOf(subview, "static_sizes", values);
    const Views strides = MixedOf(subview, "static_strides", values);
    const Views kept = SizesOf(view.type);
    std::vector<Indices> reached(offsets.size());
    for (size_t i = 0, next = 0; i < offsets.size(); ++i) {
      const bool is_dropped =
          next == kept.size() || (sizes[i] == "1" && kept[next] != "1");
      for (const std::string& index :
           is_dropped ? Indices{"0"} : in_view[next++]) {
        reached[i].push_back(Apply(access, "addi", offsets[i],
                                   Apply(access, "muli", index, strides[i])));
      }
      Check(access, source, i, reached[i]);
    }
    CheckSource(access, source, reached);
  }

  // For each dimension, how many elements from the index on must be inside it.
  std::vector<uint64_t> Widths(const Operation& access, size_t memref,
                               size_t rank) const {
    std::vector<uint64_t> widths(rank, 1);
    const bool transfers = access.name.starts_with("vector.transfer_");
    if (!transfers && access.name != "vector.store" &&
        access.name != "affine.vector_store") {
      return widths;
    }
    const bool has_vector_elements =
        Mentions(Resolve(access.inputs[memref]), "vector<");
    const Views shape =
        SizesOf(Resolve(memref == 0 ? access.outputs : access.inputs[0]));
    const auto width = [&](size_t i) -> uint64_t {
      return i < shape.size() && !has_vector_elements ? LeadingNumber(shape[i])
                                                      : 1;
    };
    if (!transfers) {
      for (size_t i = 1; i <= std::min(rank, shape.size()); ++i) {
        widths[rank - i] = width(shape.size() - i);
      }
      return widths;
    }
    // Besides its indices it has a memref, a value or a padding, and its mask.
    if (access.operands.size() > rank + 2) return std::vector<uint64_t>(rank);
    const Views dimensions = ResultsOf(Attribute(access, "permutation_map"));
    const Views in_bounds = Items(Attribute(access, "in_bounds"));
    for (size_t i = 0; i < dimensions.size(); ++i) {
      if (!dimensions[i].starts_with('d')) continue;
      widths.at(LeadingNumber(dimensions[i].substr(1))) =
          i < in_bounds.size() && in_bounds[i] == "true" ? width(i) : 0;
    }
    return widths;
  }

  std::string_view Attribute(const Operation& operation,
                             std::string_view key) const {
    std::optional<std::string_view> value = Lookup(operation.properties, key);
    if (!value) value = Lookup(Items(operation.attributes), key);
    return Resolve(value.value_or(""));
  }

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

  // An operand may be a number.
  std::string Apply(const Operation& access, std::string_view name,
                    std::string_view left, std::string_view right) {
    const auto value = [&](std::string_view operand) {
      return operand.starts_with('%') ? std::string(operand)
                                      : Constant(access, operand);
    };
    const Indices operands = {value(left), value(right)};
    return Emit(access, Format(R"("arith.{}"({}) : (index, index) -> index)",
                               name, Join(operands, ", ")));
  }

  std::string Index(const Operation& access, size_t memref, size_t dimension) {
    const auto indices = std::span(access.operands).subspan(memref + 1);
    if (access.dialect() != "affine") return std::string(indices[dimension]);
    const std::string_view map = Attribute(access, "map");
    return Emit(
        access,
        Format(R"("affine.apply"({}) {{map = {}-> ({})>}} : ({}) -> index)",
               Join(indices, ", "), map.substr(0, map.find("->")),
               ResultsOf(map).at(dimension),
               Join(std::span(access.inputs).subspan(memref + 1), ", ")));
  }

  void Check(const Operation& access, const Memref& memref, size_t dimension,
             const Indices& indices) {
    const std::string_view size = SizesOf(memref.type).at(dimension);
    // A size of 0 is how dynamic shared memory is declared.
    if (size == "0" || indices.empty()) return;
    const auto widen = [&](const std::string& value) {
      return Emit(access,
                  Format(R"("arith.index_cast"({}) : (index) -> i64)", value));
    };
    const std::string end = widen(
        size != "?"
            ? Constant(access, size)
            : Emit(access,
                   Format(R"("memref.dim"({}, {}) : ({}, index) -> index)",
                          memref.value,
                          Constant(access, std::to_string(dimension)),
                          memref.type)));
    for (const std::string& index : indices) {
      Compare(access, dimension, widen(index), end);
    }
  }

  void Compare(const Operation& access, size_t dimension,
               const std::string& index, const std::string& end) {
    if (!kernel_indent_) {
      const std::string number =
          Emit(access, Format("arith.constant {} : i64", dimension));
      lines_.push_back(
          Format("{}llvm.call @{}({}, {}, {}) : (i64, i64, i64) -> () {}",
                 std::string(access.indent, ' '), kHostCheck, index, end,
                 number, access.location));
      if (!std::exchange(modules_.back().declares_check, true)) {
        lines_[modules_.back().line] +=
            Format(" llvm.func @{}(i64, i64, i64)", kHostCheck);
      }
      return;
    }
    const std::string assembly =
        Format("{{ .reg .pred {0}; setp.ge.u64 {0}, $0, $1; @{0} trap; }}",
               Format("mgpu_outside_dimension_{}", dimension));
    lines_.push_back(Format(
        R"({}"llvm.inline_asm"({}, {}) {{asm_string = {}, constraints = "l,l", )"
        "has_side_effects}} : (i64, i64) -> () {}",
        std::string(access.indent, ' '), index, end, ToLiteral(assembly),
        access.location));
  }

  const bool on_host_;
  std::vector<std::string> lines_;
  std::vector<OpenModule> modules_;
  bool follows_mask_ = false;
  std::map<std::string_view, std::string_view> aliases_;
  std::map<std::string_view, Operation> subviews_;  // By their results.
  std::optional<size_t> kernel_indent_;  // Of the operation that holds kernels.
};

}  // namespace

std::string WithIndexChecks(std::string_view generic_ir, bool on_host) {
  Rewriter rewriter(on_host);
  for (const std::string_view line : Split(generic_ir, '\n'))
    rewriter.Add(line);
  return rewriter.Text();
}

}  // namespace mgpu::tools
