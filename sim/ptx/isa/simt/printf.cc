#include "sim/ptx/isa/simt/printf.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace mgpu::sim::ptx {
namespace {

constexpr int kMaxField = 1 << 16;

struct Conversion {
  std::string_view flags;
  int width = 0;
  int precision = -1;
  std::string_view length;
  char letter = '\0';
};

std::string_view TakeSpan(std::string_view& text, std::string_view characters) {
  const std::string_view taken =
      text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

bool TakeCharacter(std::string_view& text, char character) {
  if (!text.starts_with(character)) return false;
  text.remove_prefix(1);
  return true;
}

int TakeField(std::string_view& text, PrintfArguments& arguments) {
  if (TakeCharacter(text, '*')) {
    return std::clamp(static_cast<int32_t>(arguments.Next(4)), -kMaxField,
                      kMaxField);
  }
  int value = 0;
  for (char digit : TakeSpan(text, "0123456789")) {
    value = std::min(value * 10 + (digit - '0'), kMaxField);
  }
  return value;
}

Conversion TakeConversion(std::string_view& text, PrintfArguments& arguments) {
  Conversion conversion;
  conversion.flags = TakeSpan(text, "-+ #0");
  conversion.width = TakeField(text, arguments);
  if (TakeCharacter(text, '.'))
    conversion.precision = TakeField(text, arguments);
  conversion.length = TakeSpan(text, "hlLjzt");
  if (!text.empty()) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
  return conversion;
}

template <typename T>
void Append(std::string& out, const Conversion& conversion,
            std::string_view length, T value) {
  std::string format = "%";
  format.append(conversion.flags).append("*.*").append(length) +=
      conversion.letter;
  const auto print = [&](char* buffer, size_t size) {
    return std::snprintf(buffer, size, format.c_str(), conversion.width,
                         conversion.precision, value);
  };
  const size_t start = out.size();
  const size_t size = std::max(print(nullptr, 0), 0);
  out.resize(start + size);
  print(out.data() + start, size + 1);
}

// Returns false if there is no such conversion.
bool Convert(const Conversion& conversion, PrintfArguments& arguments,
             std::string& out) {
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const bool is_short = conversion.length == "h" || conversion.length == "hh";
  if (is_one_of("diouxX") && !conversion.length.empty() && !is_short) {
    Append(out, conversion, "ll", static_cast<long long>(arguments.Next(8)));
  } else if (is_one_of("diouxXc")) {
    Append(out, conversion, is_one_of("c") ? "" : conversion.length,
           static_cast<int>(arguments.Next(4)));
  } else if (is_one_of("fFeEgGaA")) {
    Append(out, conversion, "", std::bit_cast<double>(arguments.Next(8)));
  } else if (is_one_of("p")) {
    Append(out, conversion, "", reinterpret_cast<void*>(arguments.Next(8)));
  } else if (is_one_of("s")) {
    const uint64_t address = arguments.Next(8);
    const std::string text =
        address == 0 ? "(null)"
                     : arguments.Text(address, conversion.precision < 0
                                                   ? UINT64_MAX
                                                   : conversion.precision);
    Append(out, conversion, "", text.c_str());
  } else if (is_one_of("%")) {
    out += '%';
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string FormatPrintf(std::string_view format, PrintfArguments& arguments) {
  std::string out;
  while (true) {
    const size_t percent = format.find('%');
    out += format.substr(0, percent);
    if (percent == std::string_view::npos) return out;
    const std::string_view rest = format.substr(percent);
    format = rest.substr(1);
    if (!Convert(TakeConversion(format, arguments), arguments, out)) {
      out += rest.substr(0, rest.size() - format.size());
    }
  }
}

}  // namespace mgpu::sim::ptx
