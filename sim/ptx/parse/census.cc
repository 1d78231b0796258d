#include "sim/ptx/parse/census.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"

namespace mgpu::ptx {
namespace {

// For each byte, what it adds to the count of separators, or kStop if it needs
// more than that. A NUL follows the text.
constexpr uint8_t kStop = 2;
constexpr std::array<uint8_t, 256> kWeights = [] {
  std::array<uint8_t, 256> table{kStop};
  table[','] = table['|'] = 1;
  for (const unsigned char c : std::string_view(";{}/#\"")) table[c] = kStop;
  return table;
}();

uint8_t Weight(char c) { return kWeights[static_cast<unsigned char>(c)]; }

}  // namespace

Census::Census(std::string_view text, Lexer& lexer) : lexer_(lexer) {
  const char* const end = text.data() + text.size();
  const char* brace = nullptr;  // The outermost that is open.
  uint64_t depth = 0;
  uint64_t statements = 0;
  // They count once a semicolon shows that the braces hold code, and not data.
  uint64_t separators = 0;
  for (const char* at = text.data(); at < end; ++at) {
    for (; Weight(*at) != kStop; ++at) separators += Weight(*at);
    if (*at == '{') {
      if (depth++ > 0) continue;
      brace = at;
      separators = 0;
    } else if (*at == '}') {
      if (depth > 0) --depth;
    } else if (*at != ';') {
      const size_t size =
          *at == '"' ? StringSize({at, end}) : CommentSize({at, end});
      if (size == std::string_view::npos) return;
      if (size > 0) at += size - 1;
    } else if (depth > 0) {
      if (bodies_.empty() || bodies_.back().brace != brace)
        bodies_.push_back({brace, 0});
      ++bodies_.back().statements;
      operands_ += std::exchange(separators, 0) + 1;
      if (++statements > kMaxStatements || operands_ > kMaxOperands) {
        const uint32_t line =
            1 + std::ranges::count(text.substr(0, at - text.data()), '\n');
        if (statements > kMaxStatements) {
          lexer.PastLimit(line, kMaxStatements, "statements in a module");
        }
        CheckOperands(line);
        return;
      }
    }
  }
}

void Census::AddOperands(uint64_t count, uint32_t line) {
  operands_ += count;
  CheckOperands(line);
}

void Census::CheckOperands(uint32_t line) {
  if (operands_ > kMaxOperands)
    lexer_.PastLimit(line, kMaxOperands, "operands in a module");
}

uint32_t Census::StatementsIn(const Token& brace) const {
  const char* const at = brace.text.data();
  const auto body = std::ranges::lower_bound(bodies_, at, {}, &Body::brace);
  return body != bodies_.end() && body->brace == at ? body->statements : 0;
}

}  // namespace mgpu::ptx
