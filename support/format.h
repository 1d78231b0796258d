// {fmt} formatting whose implementation is compiled once, in format.cc.

#ifndef MGPU_SUPPORT_FORMAT_H_
#define MGPU_SUPPORT_FORMAT_H_

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace mgpu {
namespace internal {
std::string VFormat(fmt::string_view format, fmt::format_args args);
}  // namespace internal

// As `fmt::format`. The format string is checked at compile time.
template <typename... Args>
std::string Format(fmt::format_string<Args...> format, Args&&... args) {
  return internal::VFormat(format, fmt::make_format_args(args...));
}

// A user's text in double quotes, safe to print: quotes, backslashes, control
// characters and bytes that are not UTF-8 are escaped.
std::string Quote(std::string_view text);

// `Quote` of a symbol's demangled name. It has a type of its own so that `Fail`
// knows it for a name.
struct QuotedSymbol : std::string {
  explicit QuotedSymbol(std::string_view symbol);
};

// A C++ symbol as its source spells it. Any other name is returned as it is.
std::string Demangle(std::string_view symbol);

// As `Quote` without the quotes, and with only control characters other than
// newline and tab, and bytes that are not UTF-8, escaped.
std::string Printable(std::string_view text);

}  // namespace mgpu

#endif  // MGPU_SUPPORT_FORMAT_H_
