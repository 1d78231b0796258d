#include "sim/ptx/parse/lexer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/result.h"
#include "support/format.h"
#include "support/number.h"

namespace mgpu::sim::ptx {
namespace {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Bytes above ASCII count as letters, so names may be UTF-8.
constexpr std::array<bool, 256> kInName = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] = c >= 0x80 || c == '_' || c == '$' ||
               IsDigit(static_cast<char>(c)) ||
               ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  }
  return table;
}();

bool InName(char c) { return kInName[static_cast<unsigned char>(c)]; }

std::optional<uint64_t> ParseDecimalFloat(std::string_view text) {
  const std::optional<double> value = ParseNumber<double>(text);
  if (!value) return std::nullopt;
  return std::bit_cast<uint64_t>(*value);
}

// Returns the letter after a leading 0 in lower case, or NUL.
char RadixLetter(std::string_view number) {
  if (number.size() < 2 || number[0] != '0') return '\0';
  const char letter = static_cast<char>(number[1] | 0x20);
  return std::string_view("xbfd").find(letter) != std::string_view::npos
             ? letter
             : '\0';
}

std::optional<uint64_t> ParseInteger(std::string_view text) {
  if (text.ends_with('U')) text.remove_suffix(1);
  if (RadixLetter(text) == 'x')
    return ParseNumber<uint64_t>(text.substr(2), 16);
  if (RadixLetter(text) == 'b') return ParseNumber<uint64_t>(text.substr(2), 2);
  return ParseNumber<uint64_t>(text, text.starts_with('0') ? 8 : 10);
}

}  // namespace

size_t CommentSize(std::string_view text) {
  // The preprocessor's line markers count as comments.
  if (text.starts_with("//") || text.starts_with("#line") ||
      text.starts_with("# ")) {
    return std::min(text.find('\n'), text.size());
  }
  if (!text.starts_with("/*")) return 0;
  const size_t end = text.find("*/", 2);
  return end == std::string_view::npos ? end : end + 2;
}

size_t StringSize(std::string_view text) {
  if (!text.starts_with('"')) return 0;
  bool escaped = false;
  for (size_t i = 1; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == '"' && !escaped) return i + 1;
    escaped = text[i] == '\\' && !escaped;
  }
  return std::string_view::npos;
}

std::string Cite(std::string_view text) {
  constexpr size_t kMaxBytes = 120;
  return Format("'{}{}'", Printable(text.substr(0, kMaxBytes)),
                text.size() > kMaxBytes ? "..." : "");
}

Lexer::Lexer(std::string_view text)
    : next_(text.data()), end_(text.data() + text.size()) {
  Scan();
}

Token Lexer::Peek() const {
  Lexer ahead = *this;
  ahead.Scan();
  return ahead.token_;
}

Token Lexer::Take() {
  const Token taken = token_;
  previous_line_ = taken.line;
  Scan();
  return taken;
}

void Lexer::SkipBraces() {
  Expect("{");
  while (!AtEnd() && !Is("}")) Take();
  Expect("}");
}

std::string_view Lexer::ExpectName(std::string_view what) {
  if (!Is(TokenKind::kWord) ||
      token_.text.find('.') != std::string_view::npos) {
    Expected(what);
  }
  return Take().text;
}

uint64_t Lexer::ExpectInteger(std::string_view what, uint64_t limit) {
  if (!Is(TokenKind::kInteger)) Expected(what);
  if (token_.value > limit) {
    Malformed(token_.line, "{} of {} is past the limit of {}", what,
              token_.value, limit);
  }
  return Take().value;
}

std::string Lexer::ExpectString(std::string_view what) {
  if (!Is(TokenKind::kString)) {
    Expected(what);
    return "";
  }
  const std::string_view quoted = Take().text;
  std::string text;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (const auto code =
                   ParseNumber<uint64_t>(quoted.substr(++i, 3), 8)) {
      text += static_cast<char>(*code);
      i += 2;
    } else {
      const size_t named = std::string_view("bfnrt").find(quoted[i]);
      text += named == std::string_view::npos ? quoted[i] : "\b\f\n\r\t"[named];
    }
  }
  return text;
}

void Lexer::Expected(std::string_view what) {
  if (!ok()) return;
  if (AtEnd()) {
    Malformed(previous_line_, "expected {}, but the text ends", what);
    return;
  }
  // A semicolon is missing from the line before, not from the next statement.
  Malformed(what == "';'" ? previous_line_ : token_.line,
            "expected {}, found {}", what, Cite(token_.text));
}

void Lexer::Report(uint32_t line, Kind kind, std::string message) {
  if (ok()) problem_ = Problem{{kind, std::move(message)}, line};
  next_ = end_;
  token_ = {.line = line};
}

void Lexer::PastLimit(uint32_t line, uint64_t limit, std::string_view what) {
  Malformed(line, "past the limit of {} {}", limit, what);
}

void Lexer::Scan() {
  SkipBlanks();
  token_ = {.line = line_};
  if (next_ == end_) return;
  const char* start = next_;
  if (IsDigit(*next_) || (*next_ == '.' && IsDigit(next_[1]))) {
    ScanNumber();
  } else if (InName(*next_) || (*next_ == '%' && InName(next_[1]))) {
    token_.kind = TokenKind::kWord;
    while (InName(*++next_)) {
    }
    while (*next_ == '.' && InName(next_[1])) ScanModifier();
  } else if (*next_ == '.' && InName(next_[1])) {
    token_.kind = TokenKind::kDirective;
    ScanModifier();
  } else if (*next_ == '"') {
    ScanString();
  } else {
    ScanPunctuation();
  }
  if (ok()) token_.text = {start, next_};
}

void Lexer::SkipBlanks() {
  while (true) {
    const char c = *next_;
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      line_ += c == '\n' ? 1 : 0;
      ++next_;
      continue;
    }
    if (c != '/' && c != '#') return;
    const size_t size = CommentSize({next_, end_});
    if (size == 0) return;
    if (size == std::string_view::npos) {
      return Malformed(line_, "a comment starts here and never ends");
    }
    line_ += std::count(next_, next_ + size, '\n');
    next_ += size;
  }
}

// Scans one dot and its word, such as `.L2::128B`.
void Lexer::ScanModifier() {
  while (true) {
    while (InName(*++next_)) {
    }
    if (next_[0] != ':' || next_[1] != ':' || !InName(next_[2])) return;
    ++next_;
  }
}

void Lexer::ScanNumber() {
  const char* start = next_;
  const char radix = RadixLetter({next_, end_});
  bool fractional = false;
  for (; InName(*next_) || *next_ == '.'; ++next_) {
    const bool exponent = radix == '\0' && (*next_ | 0x20) == 'e';
    fractional |= exponent || *next_ == '.';
    if (exponent && (next_[1] == '+' || next_[1] == '-')) ++next_;
  }
  const std::string_view text(start, next_);
  std::optional<uint64_t> value;
  if (radix == 'f' || radix == 'd') {
    token_.kind = radix == 'f' ? TokenKind::kFloat32 : TokenKind::kFloat64;
    const std::string_view digits = text.substr(2);
    if (digits.size() == (radix == 'f' ? 8 : 16)) {
      value = ParseNumber<uint64_t>(digits, 16);
    }
  } else {
    token_.kind = fractional ? TokenKind::kFloat64 : TokenKind::kInteger;
    value = fractional ? ParseDecimalFloat(text) : ParseInteger(text);
  }
  token_.value = value.value_or(0);
  if (!value) Malformed(line_, "{} is no number that fits 64 bits", Cite(text));
}

void Lexer::ScanString() {
  token_.kind = TokenKind::kString;
  const size_t size = StringSize({next_, end_});
  if (size == std::string_view::npos) {
    return Malformed(line_, "a string is not closed");
  }
  next_ += size;
}

void Lexer::ScanPunctuation() {
  token_.kind = TokenKind::kPunctuation;
  const char c = *next_++;
  if (std::string_view(",;[]{}()+-@:*/%~^?").find(c) != std::string_view::npos)
    return;
  if (std::string_view("<>=!&|").find(c) == std::string_view::npos) {
    return Malformed(line_, "unexpected character {}", Cite({&c, 1}));
  }
  constexpr std::string_view kPairs[] = {
      "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  next_ += std::ranges::count(kPairs, std::string_view(next_ - 1, 2));
}

}  // namespace mgpu::sim::ptx
