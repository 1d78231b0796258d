#include "tools/program/report.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "support/file.h"
#include "support/text.h"

namespace mgpu::tools {
namespace {

std::string Text(const nlohmann::json& object, const char* key) {
  const auto field = object.find(key);
  return field != object.end() && field->is_string() ? field->get<std::string>()
                                                     : "";
}

}  // namespace

void ReportFollower::Poll() {
  std::string text = ReadFile(path_, offset_).value_or("");
  text.resize(text.rfind('\n') + 1);
  if (text.empty()) return;
  offset_ += text.size();
  for (const std::string_view line : Lines(text)) {
    const auto object =
        nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!object.is_object()) continue;
    findings_.push_back({.kind = Text(object, "kind"),
                         .is_error = Text(object, "severity") == "error",
                         .message = Text(object, "message")});
    if (const Status copied = copy_ ? copy_->AppendLine(line) : Status();
        !copied) {
      std::fprintf(stderr, "mgpu: warning: %s\n",
                   copied.error().message.c_str());
      copy_.reset();
    }
  }
}

}  // namespace mgpu::tools
