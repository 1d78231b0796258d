// The one part of JSON that reports and traces cannot simply format.

#ifndef MGPU_RUNTIME_REPORT_JSON_STRING_H_
#define MGPU_RUNTIME_REPORT_JSON_STRING_H_

#include <string>
#include <string_view>

namespace mgpu {

// `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_JSON_STRING_H_
