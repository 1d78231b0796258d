#include "tools/mlir/source_text.h"

#include "support/text.h"

namespace mgpu::tools {
std::string CleanSource(std::string_view bytes) {
  if (bytes.starts_with("ML\xEFR")) return std::string(bytes);
  std::string text = DecodeText(bytes);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

std::string_view AdviceOnSyntax(std::string_view text, int version) {
  for (const std::string_view line : Lines(text)) {
    if (!Trim(line).starts_with("gpu.printf \"")) continue;
    const std::string_view rest = Trim(line.substr(line.rfind('"') + 1));
    if (version < 20 && rest.starts_with(',')) {
      return "In MLIR 19, gpu.printf has no comma after its format. Drop the "
             "comma, or use MLIR 20 or later.";
    }
    if (version >= 20 && rest.starts_with('%')) {
      return "Since MLIR 20, gpu.printf has a comma after its format. Add the "
             "comma, or use MLIR 19.";
    }
  }
  return "";
}

}  // namespace mgpu::tools
