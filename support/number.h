// Reads numbers from text.

#ifndef MGPU_SUPPORT_NUMBER_H_
#define MGPU_SUPPORT_NUMBER_H_

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>

namespace mgpu {

// Reads all of `text` as a T, whatever the locale. An integer may be given a
// base. Returns nothing if anything else is there, or the number does not fit.
template <typename T, typename... Base>
std::optional<T> ParseNumber(std::string_view text, Base... base) {
  T value{};
  const char* end = std::to_address(text.end());
  const auto result =
      std::from_chars(std::to_address(text.begin()), end, value, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

// The decimal number at the start of `text`. 0 if there is none, or if it does
// not fit.
inline int LeadingNumber(std::string_view text) {
  return ParseNumber<int>(text.substr(0, text.find_first_not_of("0123456789")))
      .value_or(0);
}

}  // namespace mgpu

#endif  // MGPU_SUPPORT_NUMBER_H_
