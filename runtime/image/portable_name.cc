#include "runtime/image/portable_name.h"

#include <cctype>

#include "support/format.h"

namespace mgpu {

std::string PortableName(std::string_view name) {
  std::string portable;
  for (const unsigned char byte : name) {
    const bool is_letter = byte < 0x80 && std::isalpha(byte) != 0;
    const bool is_later_digit = std::isdigit(byte) != 0 && !portable.empty();
    if (is_letter || is_later_digit || byte == '_' || byte == '$') {
      portable += static_cast<char>(byte);
    } else {
      portable += Format("_{:02X}", static_cast<unsigned>(byte));
    }
  }
  return portable;
}

}  // namespace mgpu
