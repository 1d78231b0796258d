#include "tools/mlir/source_text.h"

#include <iconv.h>

#include <cstdint>

#include "runtime/text.h"

namespace mgpu::tools {
namespace {

// Returns `bytes` unchanged unless they are UTF-16 with a byte-order mark.
std::string FromUtf16(std::string bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) {
    return bytes;
  }
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return bytes;
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? text : bytes;
}

}  // namespace

std::string CleanSource(std::string_view bytes) {
  if (bytes.starts_with("ML\xEFR")) return std::string(bytes);
  std::string text(WithoutByteOrderMark(FromUtf16(std::string(bytes))));
  if (text.ends_with('\x1A')) text.pop_back();
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

}  // namespace mgpu::tools
