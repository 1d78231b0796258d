// The forms in which a finding is shown. Both look up its source lines.

#ifndef MGPU_RUNTIME_REPORT_RENDER_H_
#define MGPU_RUNTIME_REPORT_RENDER_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "runtime/finding.h"

namespace mgpu {

// Goes up when a field of the JSON form changes its meaning or is dropped.
inline constexpr int kReportVersion = 1;

// A note's words with its actor filled in, and without its places.
std::string TextOf(const Note& note);

// "KIND SUBJECT: SUMMARY (allocated at PLACE)", on one line.
std::string Headline(const Finding& finding);

// Lines for standard error, with each place's source quoted.
std::string RenderText(const Finding& finding, bool colour);

// The library's whole header is slow to compile, so few files include it.
using Json = nlohmann::ordered_json;

// A finding as reports and traces hold it (docs/reference/formats.md).
Json JsonOf(const Finding& finding);

// One line, without the newline. Bytes that are not UTF-8 become U+FFFD.
std::string LineOf(const Json& json);

// `LineOf(JsonOf(finding))`.
std::string RenderJson(const Finding& finding);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_RENDER_H_
