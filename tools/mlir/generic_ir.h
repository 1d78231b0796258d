// Reads what `mlir-opt -mlir-print-op-generic` prints. That form has one
// operation a line, no comments and no line break inside a string, so a few
// functions on lines are enough to tell what a module holds.

#ifndef MGPU_TOOLS_MLIR_GENERIC_IR_H_
#define MGPU_TOOLS_MLIR_GENERIC_IR_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mgpu::tools {

// The first line of an operation. Every view points into that line:
//   RESULTS = "NAME"(OPERANDS) <{PROPERTIES}> {...} : (INPUTS) -> OUTPUTS
//   loc(.)
// If the operation has regions, its types and location are on a later line.
struct Operation {
  size_t indent = 0;
  std::string_view results;
  std::string_view name;
  std::vector<std::string_view> operands;
  std::vector<std::string_view> properties;  // Each is `key = value` or `key`.
  std::string_view attributes;               // With the braces.
  std::vector<std::string_view> inputs;
  std::string_view outputs;
  std::string_view location;  // Such as `loc(#loc7)`.

  std::string_view dialect() const { return name.substr(0, name.find('.')); }
};

// Nothing if no operation starts on the line.
std::optional<Operation> ParseOperation(std::string_view line);

// The position of the quote that closes the string that opens at `start`.
size_t EndOfString(std::string_view text, size_t start);

// Splits at the separators that are outside all brackets and strings. Pieces
// are trimmed, and empty ones are dropped.
std::vector<std::string_view> SplitOutside(std::string_view text,
                                           char separator);

// The comma-separated items between the first opening bracket of any shape and
// the last character: `b` and `c` for `#a<b, c>`.
std::vector<std::string_view> Items(std::string_view text);

// The value of `key` among `key = value` entries; empty for a bare `key`.
std::optional<std::string_view> Lookup(
    const std::vector<std::string_view>& entries, std::string_view key);

// Whether `word` occurs outside every string literal.
bool Mentions(std::string_view text, std::string_view word);

// Between bytes and MLIR's string literals, quotes included. `FromLiteral`
// stops at the closing quote.
std::string ToLiteral(std::string_view bytes);
std::string FromLiteral(std::string_view literal);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_GENERIC_IR_H_
