// Small string functions.

#ifndef MGPU_RUNTIME_TEXT_H_
#define MGPU_RUNTIME_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

namespace mgpu {

// Drops ASCII white space from both ends.
std::string_view Trim(std::string_view text);

// Drops a leading UTF-8 byte-order mark.
std::string_view WithoutByteOrderMark(std::string_view text);

// Changes ASCII letters alone, whatever the locale.
std::string Lowercase(std::string_view text);

// Keeps empty pieces, so there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Splits at LF, CRLF or a lone CR. A last line needs no ending.
std::vector<std::string_view> Lines(std::string_view text);

// A C++ symbol as its source spells it. Any other name is returned as it is.
std::string Demangle(const std::string& symbol);

template <typename Strings>
std::string Join(const Strings& pieces, std::string_view separator) {
  std::string text;
  std::string_view next;
  for (const auto& piece : pieces) {
    text.append(next).append(piece);
    next = separator;
  }
  return text;
}

}  // namespace mgpu

#endif  // MGPU_RUNTIME_TEXT_H_
