#include "tools/mlir/rewrite.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <vector>

#include "runtime/image/portable_name.h"
#include "support/format.h"
#include "support/text.h"
#include "tools/mlir/generic_ir.h"
#include "tools/mlir/survey.h"

namespace mgpu::tools {
namespace {

// Replaces the first line of each operation by what `edit` returns, if any.
template <typename Edit>
std::string EditOperations(std::string_view generic_ir, Edit edit) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(generic_ir, '\n')) {
    const std::optional<Operation> operation = ParseOperation(line);
    std::string edited = operation ? edit(*operation) : "";
    lines.push_back(edited.empty() ? std::string(line) : std::move(edited));
  }
  return Join(lines, "\n");
}

// `number` keeps the names of the new values apart.
std::string WithToken(Operation operation, int number) {
  const std::string begin = Format("%mgpu.begin.{}", number);
  const std::string end = Format("%mgpu.end.{}", number);

  // Tokens that the operation waits for come first. Its stream takes them over.
  const auto awaited = std::ranges::count(operation.inputs, kTokenType);
  const std::string fork =
      Format(R"({} = "gpu.wait"({}) : ({}) -> {} {})", begin,
             Join(std::span(operation.operands).first(awaited), ", "),
             Join(std::span(operation.inputs).first(awaited), ", "), kTokenType,
             operation.location);
  const auto lead_with = [&](std::vector<std::string_view> list,
                             std::string_view first) {
    list.erase(list.begin(), list.begin() + awaited);
    list.insert(list.begin(), first);
    return Join(list, ", ");
  };

  std::string results = end;
  std::string outputs(kTokenType);
  std::string properties;
  if (operation.name == "gpu.alloc") {
    std::vector<std::string_view> segments =
        Items(Lookup(operation.properties, "operandSegmentSizes").value_or(""));
    segments.at(0) = "i32: 1";
    results = Format("{}, {}", operation.results, end);
    outputs = Format("({}, {})", operation.outputs, kTokenType);
    properties =
        Format("<{{operandSegmentSizes = array<{}>}}>", Join(segments, ", "));
  }
  const std::string work = Format(
      R"({} = "{}"({}) {} {} : ({}) -> {} {})", results, operation.name,
      lead_with(operation.operands, begin), properties, operation.attributes,
      lead_with(operation.inputs, kTokenType), outputs, operation.location);
  const std::string join = Format(R"("gpu.wait"({}) : ({}) -> () {})", end,
                                  kTokenType, operation.location);
  return Format("{0}{1}\n{0}{2}\n{0}{3}", std::string(operation.indent, ' '),
                fork, work, join);
}

constexpr std::string_view kNameKey = "sym_name = ";

// Of the symbols that the module defines, those that are not portable.
std::set<std::string> NamesToChange(std::string_view generic_ir) {
  std::set<std::string> names;
  const std::vector<std::string_view> lines = Split(generic_ir, '\n');
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!Mentions(lines[i], kNameKey)) continue;
    const bool only_declared =
        lines[i].ends_with("({") && Trim(lines[i + 1]).starts_with("})");
    const std::string name =
        FromLiteral(lines[i].substr(lines[i].find(kNameKey) + kNameKey.size()));
    // LLVM knows such as `llvm.used` by their names.
    if (only_declared || name.starts_with("llvm.")) continue;
    if (PortableName(name) != name) names.insert(name);
  }
  return names;
}

// The string, the bare identifier, or else the one byte that starts `text`.
std::string_view FirstWord(std::string_view text) {
  if (text.starts_with('"')) return text.substr(0, EndOfString(text, 0) + 1);
  const auto end = std::ranges::find_if_not(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '.';
  });
  return text.substr(0, std::max<size_t>(end - text.begin(), 1));
}

}  // namespace

std::string CleanSource(std::string_view bytes) {
  if (bytes.starts_with("ML\xEFR")) return std::string(bytes);
  std::string text = DecodeText(bytes);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

std::string_view AdviceOnSyntax(std::string_view text, int version) {
  for (const std::string_view line : Lines(text)) {
    if (!Trim(line).starts_with("gpu.printf \"")) continue;
    const std::string_view rest = Trim(line.substr(line.rfind('"') + 1));
    if (version < 20 && rest.starts_with(',')) {
      return "In MLIR 19, gpu.printf has no comma after its format. Drop the "
             "comma, or use MLIR 20 or later.";
    }
    if (version >= 20 && rest.starts_with('%')) {
      return "Since MLIR 20, gpu.printf has a comma after its format. Add the "
             "comma, or use MLIR 19.";
    }
  }
  return "";
}

std::string GiveTokensToPlainOperations(std::string_view generic_ir) {
  int count = 0;
  return EditOperations(generic_ir, [&](const Operation& operation) {
    return IsPlainMemoryOperation(operation) ? WithToken(operation, ++count)
                                             : std::string();
  });
}

std::string WithoutTargets(std::string_view generic_ir) {
  return EditOperations(generic_ir, [](const Operation& operation) {
    if (operation.name != "gpu.module") return std::string();
    return Format(R"({}"gpu.module"() <{{sym_name = {}}}> ({{)",
                  std::string(operation.indent, ' '),
                  Lookup(operation.properties, "sym_name").value_or(""));
  });
}

std::string WithPortableNames(std::string_view generic_ir) {
  const std::set<std::string> names = NamesToChange(generic_ir);
  if (names.empty()) return std::string(generic_ir);
  std::string renamed;
  while (!generic_ir.empty()) {
    const bool is_symbol =
        renamed.ends_with('@') || renamed.ends_with(kNameKey);
    const std::string_view word = FirstWord(generic_ir);
    generic_ir.remove_prefix(word.size());
    const std::string name = !is_symbol              ? ""
                             : word.starts_with('"') ? FromLiteral(word)
                                                     : std::string(word);
    if (names.contains(name)) {
      renamed += ToLiteral(PortableName(name));
    } else {
      renamed += word;
    }
  }
  return renamed;
}

std::string WithSourceRenamed(std::string_view generic_ir,
                              std::string_view from, std::string_view to) {
  // A quote inside a string is escaped, so this matches only locations.
  return Replace(generic_ir, "loc(" + ToLiteral(from) + ":",
                 "loc(" + ToLiteral(to) + ":");
}

}  // namespace mgpu::tools
