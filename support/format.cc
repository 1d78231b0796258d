// Only this file sees {fmt}'s implementation.
#define FMT_HEADER_ONLY

#include "support/format.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace mgpu {
namespace {

// The length of the multi-byte UTF-8 character that starts `text`, or 0.
size_t Utf8Length(std::string_view text) {
  const auto byte = [&](size_t i) {
    return static_cast<unsigned char>(text[i]);
  };
  const unsigned lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  // The second byte's range excludes overlong forms, surrogates and values past
  // U+10FFFF.
  const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

std::string Escape(std::string_view text, bool quoted) {
  std::string out;
  while (!text.empty()) {
    const auto c = static_cast<unsigned char>(text.front());
    const size_t length = Utf8Length(text);
    if (length > 0) {
      out += text.substr(0, length);
    } else if (quoted && (c == '"' || c == '\\')) {
      out += {'\\', text.front()};
    } else if ((c >= 0x20 && c < 0x7F) ||
               (!quoted && (c == '\n' || c == '\t'))) {
      out += text.front();
    } else {
      out += Format("\\x{:02x}", c);
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return out;
}

}  // namespace

std::string internal::VFormat(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

std::string Quote(std::string_view text) {
  return Format("\"{}\"", Escape(text, /*quoted=*/true));
}

std::string Printable(std::string_view text) {
  return Escape(text, /*quoted=*/false);
}

std::string Demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? demangled.get() : name;
}

QuotedSymbol::QuotedSymbol(std::string_view symbol)
    : std::string(Quote(Demangle(symbol))) {}

}  // namespace mgpu
