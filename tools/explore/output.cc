#include "tools/explore/output.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"

namespace mgpu::tools {
namespace {

bool IsWordByte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.';
}

// Words, and the runs of other bytes between them.
std::vector<std::string_view> Tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const bool is_word = IsWordByte(text.front());
    const auto end = std::ranges::find_if(
        text, [&](char c) { return IsWordByte(c) != is_word; });
    tokens.push_back(text.substr(0, end - text.begin()));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

bool IsNumber(std::string_view token) {
  return std::isdigit(static_cast<unsigned char>(token.front())) != 0;
}

// Linux puts heaps, stacks and mappings near the top of a 47 or 48-bit space.
bool IsAddress(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits.size() == 12 && digits.front() >= '3';
}

}  // namespace

std::string WithoutAddresses(std::string_view text) {
  std::string result;
  for (size_t at = text.find("0x"); at != std::string_view::npos;
       at = text.find("0x")) {
    result += text.substr(0, at + 2);
    text.remove_prefix(at + 2);
    const std::string_view digits =
        text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF"));
    // `printMemref` shows its argument's address, wherever that is.
    const bool hide = IsAddress(digits) || result.ends_with("base@ = 0x");
    result += hide ? "..." : digits;
    text.remove_prefix(digits.size());
  }
  return result.append(text);
}

ExpectedText::ExpectedText(std::string_view text, std::string_view again) {
  const std::string first = WithoutAddresses(text);
  for (const std::string_view line : Split(first, '\n')) {
    lines_.emplace_back(line);
  }
  LearnFrom(again);
}

void ExpectedText::LearnFrom(std::string_view again) {
  const std::string second = WithoutAddresses(again);
  const std::vector<std::string_view> others = Split(second, '\n');
  for (size_t line = 0; line < std::min(lines_.size(), others.size()); ++line) {
    if (lines_[line] == others[line]) continue;
    const std::vector<std::string_view> a = Tokens(lines_[line]);
    const std::vector<std::string_view> b = Tokens(others[line]);
    for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      if (a[i] != b[i] && IsNumber(a[i]) && IsNumber(b[i])) {
        varying_.emplace(line, i);
      }
    }
  }
}

std::optional<Difference> ExpectedText::Compare(std::string_view text) const {
  const std::string plain = WithoutAddresses(text);
  const std::vector<std::string_view> lines = Split(plain, '\n');
  size_t line = 0;
  while (line < std::min(lines.size(), lines_.size()) &&
         Matches(line, lines[line])) {
    ++line;
  }
  if (line == lines.size() && line == lines_.size()) return std::nullopt;
  const auto line_of = [line](const auto& all) -> std::optional<std::string> {
    if (line >= all.size() || (line + 1 == all.size() && all[line].empty())) {
      return std::nullopt;
    }
    return std::string(all[line]);
  };
  return Difference{line + 1, line_of(lines_), line_of(lines)};
}

bool ExpectedText::Matches(size_t line, std::string_view text) const {
  if (text == lines_[line]) return true;
  const std::vector<std::string_view> expected = Tokens(lines_[line]);
  const std::vector<std::string_view> actual = Tokens(text);
  if (expected.size() != actual.size()) return false;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] != actual[i] &&
        !(varying_.contains({line, i}) && IsNumber(actual[i]))) {
      return false;
    }
  }
  return true;
}

}  // namespace mgpu::tools
