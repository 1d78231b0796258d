#include "tools/mlir/source_text.h"

#include "runtime/text.h"

namespace mgpu::tools {
std::string CleanSource(std::string_view bytes) {
  if (bytes.starts_with("ML\xEFR")) return std::string(bytes);
  std::string text = DecodeText(bytes);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

}  // namespace mgpu::tools
