#include "tools/mlir/known_sizes.h"

#include <map>
#include <optional>
#include <vector>

#include "support/format.h"
#include "support/text.h"
#include "tools/mlir/generic_ir.h"

namespace mgpu::tools {
namespace {

// By the names of the `gpu.module` and of the kernel.
using Pragmas = std::map<std::string, std::map<std::string, std::string>>;

// What follows `key` in an operation's text, or nothing.
std::string_view After(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  return at == std::string_view::npos ? "" : text.substr(at + key.size());
}

// The first and the last line of an operation with a region, since some of its
// attributes are on each.
std::string BothEnds(const std::vector<std::string_view>& lines, size_t first,
                     size_t indent) {
  const std::string closing = std::string(indent, ' ') + "})";
  size_t last = first;
  while (last + 1 < lines.size() && !lines[last].starts_with(closing)) ++last;
  return Format("{}{}", lines[first], lines[last]);
}

std::string NameIn(std::string_view operation) {
  return FromLiteral(After(operation, "sym_name = "));
}

// As they stand inside MLIR's string of the PTX.
std::string PragmasOf(std::string_view function) {
  std::string pragmas;
  for (const std::string_view name : {"known_grid_size", "known_block_size"}) {
    const std::string_view rest =
        After(function, Format("{} = array<i32: ", name));
    if (rest.empty()) continue;
    pragmas += Format(R"( .pragma \22{} {}\22;)", name,
                      Replace(rest.substr(0, rest.find('>')), ",", ""));
  }
  return pragmas;
}

Pragmas FindPragmas(std::string_view source) {
  Pragmas found;
  std::string module;
  const std::vector<std::string_view> lines = Split(source, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::optional<Operation> operation = ParseOperation(lines[i]);
    if (!operation) continue;
    if (operation->name == "gpu.module") {
      module = NameIn(BothEnds(lines, i, operation->indent));
    } else if (operation->name.ends_with(".func")) {
      const std::string function = BothEnds(lines, i, operation->indent);
      const std::string pragmas = PragmasOf(function);
      if (!pragmas.empty()) found[module][NameIn(function)] = pragmas;
    }
  }
  return found;
}

}  // namespace

std::string WithKnownSizes(std::string_view lowered, std::string_view source) {
  Pragmas pragmas = FindPragmas(source);
  if (pragmas.empty()) return std::string(lowered);
  std::vector<std::string> lines;
  for (const std::string_view line : Split(lowered, '\n')) {
    std::string& edited = lines.emplace_back(line);
    const std::optional<Operation> binary = ParseOperation(line);
    if (!binary || binary->name != "gpu.binary") continue;
    const auto name = Lookup(binary->properties, "sym_name");
    for (const auto& [kernel, text] : pragmas[FromLiteral(name.value_or(""))]) {
      const size_t end =
          edited.find(')', edited.find(Format(".entry {}(", kernel)));
      if (end != std::string::npos) edited.insert(end + 1, text);
    }
  }
  return Join(lines, "\n");
}

}  // namespace mgpu::tools
