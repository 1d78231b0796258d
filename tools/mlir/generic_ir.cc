#include "tools/mlir/generic_ir.h"

#include <algorithm>

#include "support/format.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu::tools {
namespace {

// 1 for an opening bracket, -1 for a closing one, and 0 for `->`, `>=`, `<=`.
int DepthChange(std::string_view text, size_t i) {
  const bool comparison = text.substr(i + 1).starts_with('=');
  switch (text[i]) {
    case '(':
    case '[':
    case '{':
      return 1;
    case ')':
    case ']':
    case '}':
      return -1;
    case '<':
      return comparison ? 0 : 1;
    case '>':
      return comparison || text.substr(0, i).ends_with('-') ? 0 : -1;
    default:
      return 0;
  }
}

}  // namespace

size_t EndOfString(std::string_view text, size_t start) {
  size_t i = start + 1;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
  return std::min(i, text.size());
}

std::vector<std::string_view> SplitOutside(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  const auto cut = [&](size_t end) {
    const std::string_view piece = Trim(text.substr(start, end - start));
    if (!piece.empty()) pieces.push_back(piece);
    start = end + 1;
  };
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      i = EndOfString(text, i);
    } else if (text[i] == separator && depth == 0) {
      cut(i);
    } else {
      depth += DepthChange(text, i);
    }
  }
  cut(text.size());
  return pieces;
}

std::vector<std::string_view> Items(std::string_view text) {
  const size_t open = text.find_first_of("([{<");
  if (open == std::string_view::npos) return {};
  return SplitOutside(text.substr(open + 1, text.size() - open - 2), ',');
}

std::optional<Operation> ParseOperation(std::string_view line) {
  const size_t indent = line.find_first_not_of(' ');
  const size_t quote = line.find('"');
  if (quote == std::string_view::npos ||
      (quote != indent && line[indent] != '%')) {
    return std::nullopt;
  }
  Operation operation = {.indent = indent};
  if (quote != indent) {
    operation.results = Trim(line.substr(0, line.find('=')));
  }
  const size_t name_end = EndOfString(line, quote);
  if (name_end == line.size()) return std::nullopt;
  operation.name = line.substr(quote + 1, name_end - quote - 1);

  std::string_view previous;
  for (const std::string_view word :
       SplitOutside(line.substr(name_end + 1), ' ')) {
    if (previous.empty()) {
      operation.operands = Items(word.substr(0, word.find(')') + 1));
    } else if (previous == ":") {
      operation.inputs = Items(word);
    } else if (previous == "->") {
      operation.outputs = word;
    } else if (word.starts_with("<{")) {
      operation.properties = Items(word.substr(1, word.size() - 2));
    } else if (word.starts_with('{')) {
      operation.attributes = word;
    } else if (word.starts_with("loc(")) {
      operation.location = word;
    }
    previous = word;
  }
  return operation;
}

std::optional<std::string_view> Lookup(
    const std::vector<std::string_view>& entries, std::string_view key) {
  for (const std::string_view entry : entries) {
    if (entry == key) return "";
    if (entry.starts_with(key) && entry.substr(key.size()).starts_with(" = ")) {
      return entry.substr(key.size() + 3);
    }
  }
  return std::nullopt;
}

bool Mentions(std::string_view text, std::string_view word) {
  while (true) {
    const size_t quote = text.find('"');
    if (text.substr(0, quote).find(word) != std::string_view::npos) return true;
    if (quote == std::string_view::npos) return false;
    text.remove_prefix(std::min(EndOfString(text, quote) + 1, text.size()));
  }
}

std::string ToLiteral(std::string_view bytes) {
  std::string literal = "\"";
  for (const unsigned char byte : bytes) {
    if (byte == '\\') {
      literal += R"(\\)";
    } else if (byte < ' ' || byte > '~' || byte == '"') {
      literal += Format("\\{:02X}", static_cast<unsigned>(byte));
    } else {
      literal += static_cast<char>(byte);
    }
  }
  return literal + '"';
}

// MLIR prints two escapes: `\\`, and a backslash with two hexadecimal digits.
std::string FromLiteral(std::string_view literal) {
  std::string bytes;
  const size_t end = EndOfString(literal, 0);
  for (size_t i = 1; i < end; ++i) {
    unsigned char byte = literal[i];
    if (literal.substr(i).starts_with(R"(\\)")) {
      i += 1;
    } else if (byte == '\\' && i + 2 < end) {
      byte = ParseNumber<unsigned char>(literal.substr(i + 1, 2), 16)
                 .value_or(byte);
      i += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace mgpu::tools
