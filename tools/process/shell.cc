#include "tools/process/shell.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/text.h"
#include "tools/process/failure.h"

namespace mgpu::tools {
namespace {

bool IsOneOf(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

std::string ShellWord(std::string_view word) {
  const bool plain = std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || IsOneOf(c, "_@%+=:,./-");
  });
  if (plain && !word.empty()) return std::string(word);
  return Format("'{}'", Join(Split(word, '\''), R"('\'')"));
}

}  // namespace

std::string ShellLine(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(ShellWord(word));
  return Join(quoted, " ");
}

Result<std::vector<std::string>> ShellWords(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && IsOneOf(c, " \t\r\n")) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && i + 1 < line.size() &&
        (quote == 0 || (quote == '"' && IsOneOf(line[i + 1], "\"\\$`")))) {
      words.back() += line[++i];
    } else if (quote == 0 ? IsOneOf(c, "'\"") : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) {
    return Fail(kWrongUsage, "a {} is not closed in {}", quote, Quote(line));
  }
  return words;
}

}  // namespace mgpu::tools
