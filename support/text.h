// Small string functions.

#ifndef MGPU_SUPPORT_TEXT_H_
#define MGPU_SUPPORT_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

namespace mgpu {

// Drops ASCII white space from both ends.
std::string_view Trim(std::string_view text);

// Drops a leading UTF-8 byte-order mark.
std::string_view WithoutByteOrderMark(std::string_view text);

// Text as an editor saved it, in UTF-8 and without a byte-order mark or a last
// Ctrl-Z. UTF-16 is known by its mark.
std::string DecodeText(std::string_view bytes);

// Changes ASCII letters alone, whatever the locale.
std::string Lowercase(std::string_view text);

// Keeps empty pieces, so there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Splits at LF, CRLF or a lone CR. A last line needs no ending.
std::vector<std::string_view> Lines(std::string_view text);

// Replaces every `from`, which must not be empty.
std::string Replace(std::string_view text, std::string_view from,
                    std::string_view to);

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

#endif  // MGPU_SUPPORT_TEXT_H_
