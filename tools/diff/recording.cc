#include "tools/diff/recording.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "support/file.h"
#include "support/format.h"
#include "support/number.h"
#include "support/text.h"
#include "tools/diff/case.h"
#include "tools/process/failure.h"

namespace mgpu::tools::diff {
namespace {

std::string ToHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) {
    text += {kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return text;
}

template <typename T>
std::optional<T> ParseHex(std::string_view digits) {
  if (digits.size() != 2 * sizeof(T)) return std::nullopt;
  return ParseNumber<T>(digits, 16);
}

std::optional<Answer> ParseAnswer(std::string_view text) {
  const std::vector<std::string_view> words = Split(text, ' ');
  if (words.size() != 2 || words[1].empty()) return std::nullopt;
  if (words[0] == "digest") {
    const std::optional<uint32_t> digest = ParseHex<uint32_t>(words[1]);
    return digest ? std::optional(Answer{.digest = digest}) : std::nullopt;
  }
  Answer answer;
  for (size_t i = 0; i < words[1].size(); i += 2) {
    const auto byte = ParseHex<uint8_t>(words[1].substr(i, 2));
    if (!byte || words[0] != "bytes") return std::nullopt;
    answer.bytes += static_cast<char>(*byte);
  }
  return answer;
}

}  // namespace

std::string RecordingLine(std::string_view name, const Case& launch,
                          const Answer& answer, bool compact) {
  if (answer.digest || (compact && launch.tolerance.exact())) {
    return Format("{}\tdigest {:08x}\n", name,
                  answer.digest.value_or(Digest(answer.bytes)));
  }
  const size_t size = compact ? launch.compact_bytes : answer.bytes.size();
  return Format("{}\tbytes {}\n", name,
                ToHex(std::string_view(answer.bytes).substr(0, size)));
}

std::string RecordingHeader(std::string_view operands) {
  return Format("{}{}", kRecordingKind.start, operands);
}

Result<std::map<std::string, Answer>> ReadRecording(const std::string& path,
                                                    std::string_view operands) {
  MGPU_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const std::vector<std::string_view> lines = Lines(WithoutByteOrderMark(text));
  if (lines.empty() || lines[0] != RecordingHeader(operands)) {
    return Fail(kWrongUsage,
                "{} is not a recording with {}\nIt starts with {}.",
                Quote(path), operands,
                Quote(lines.empty() ? "" : lines[0].substr(0, 80)));
  }
  std::map<std::string, Answer> answers;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].empty() || lines[i].starts_with('#')) continue;
    const std::vector<std::string_view> fields = Split(lines[i], '\t');
    std::optional<Answer> answer = ParseAnswer(fields.back());
    if (fields.size() != 2 || !answer) {
      return Fail(kWrongUsage, "line {} of the recording {} is malformed",
                  i + 1, Quote(path));
    }
    answers.emplace(fields[0], *std::move(answer));
  }
  return answers;
}

}  // namespace mgpu::tools::diff
