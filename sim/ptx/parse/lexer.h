// PTX's tokens, read one at a time.

#ifndef MGPU_SIM_PTX_PARSE_LEXER_H_
#define MGPU_SIM_PTX_PARSE_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::sim::ptx {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,       // A name with whatever is dotted onto it: `ld.u32`, `%tid.x`.
  kDirective,  // `.reg`, `.u32`
  kInteger,
  kFloat32,
  kFloat64,
  kString,
  kPunctuation,  // One character, or an operator of two.
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  uint32_t line = 1;
  std::string_view text;  // As written.
  uint64_t value = 0;     // The bits of a number.
};

// Also holds the parser's first error. From then on the input seems to have
// ended, so the parser unwinds without checking after every step.
class Lexer {
 public:
  struct Problem {
    Error error;
    uint32_t line;
  };

  // A NUL must follow `text`.
  explicit Lexer(std::string_view text);

  const Token& token() const { return token_; }
  bool Is(TokenKind kind) const { return token_.kind == kind; }
  bool Is(std::string_view text) const { return token_.text == text; }
  bool AtEnd() const { return Is(TokenKind::kEnd); }

  // Returns the token after the current one.
  Token Peek() const;

  // Returns the current token and moves past it.
  Token Take();

  bool Accept(std::string_view text) {
    if (!Is(text)) return false;
    Take();
    return true;
  }
  void Expect(std::string_view text) {
    if (!Accept(text)) Expected(Format("'{}'", text));
  }

  // Skips `{`, `}` and what is between them, which has no more braces.
  void SkipBraces();

  // In these, `what` describes the token for the message if it is missing.
  std::string_view ExpectName(std::string_view what);
  uint64_t ExpectInteger(std::string_view what, uint64_t limit = UINT32_MAX);
  std::string ExpectString(std::string_view what);

  // Each records a problem, unless there is one already.
  void Expected(std::string_view what);
  void PastLimit(uint32_t line, uint64_t limit, std::string_view what);
  void Report(uint32_t line, Kind kind, std::string message);
  template <typename... Args>
  void Malformed(uint32_t line, fmt::format_string<Args...> format,
                 Args&&... args) {
    Report(line, Kind::kInvalidArgument,
           Format(format, std::forward<Args>(args)...));
  }

  // Returns whether `amount` is within `limit`, and records a problem if not.
  bool CheckLimit(uint64_t amount, uint64_t limit, std::string_view what) {
    if (amount > limit) PastLimit(previous_line_, limit, what);
    return amount <= limit;
  }

  const std::optional<Problem>& problem() const { return problem_; }
  bool ok() const { return !problem_; }

 private:
  void Scan();
  void SkipBlanks();
  void ScanModifier();
  void ScanNumber();
  void ScanString();
  void ScanPunctuation();

  const char* next_;
  const char* end_;
  uint32_t line_ = 1;
  uint32_t previous_line_ = 1;
  Token token_;
  std::optional<Problem> problem_;
};

// Each returns the size of the comment or string that `text` starts with: 0 if
// there is none, and npos if it never ends.
size_t CommentSize(std::string_view text);
size_t StringSize(std::string_view text);

// Returns a name or token in single quotes, shortened and printable.
std::string Cite(std::string_view text);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_LEXER_H_
