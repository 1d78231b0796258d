#include "runtime/result.h"

#include <cctype>
#include <cerrno>

namespace mgpu {

std::string WithoutNumbers(std::string_view text) {
  std::string words;
  bool in_word = false;
  bool in_number = false;
  for (const char c : text) {
    const bool is_word =
        std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    in_number = is_word && (in_word ? in_number : c >= '0' && c <= '9');
    in_word = is_word;
    if (!in_number) words += c;
  }
  return words;
}

Finding Error::ToFinding() const {
  Finding finding = details ? *details : Finding();
  finding.kind = kind;
  finding.summary = message;
  if (finding.identity.empty()) {
    finding.identity = WithoutNumbers(finding.subject) + message;
  }
  return finding;
}

std::string Error::Text() const {
  const Finding all = ToFinding();
  return all.subject + message + (all.advice.empty() ? "" : "\n") + all.advice;
}

Failure::Failure(Error&& error) : unexpected(std::move(error)) {}
Failure::Failure(const Error& error) : unexpected(error) {}

Failure::Failure(Finding finding)
    : unexpected(Error{finding.kind, finding.summary}) {
  value().details = std::make_shared<const Finding>(std::move(finding));
}

Failure::Failure(FileError error)
    : unexpected(Error{
          error.number == ENOSPC ? Kind::kDriverError : Kind::kInvalidArgument,
          std::move(error.message)}) {}

Failure Failure::WithAdvice(std::string_view advice) const {
  Finding finding = value().ToFinding();
  finding.advice = advice;
  return Failure(std::move(finding));
}

Failure Failure::WithNote(Note note) const {
  Finding finding = value().ToFinding();
  finding.notes.push_back(std::move(note));
  return Failure(std::move(finding));
}

Failure Failure::WithOrigin(const BufferOrigin& origin) const {
  Finding finding = value().ToFinding();
  finding.origin = origin;
  return Failure(std::move(finding));
}

Failure internal::VFail(Kind kind, fmt::string_view format,
                        fmt::format_args args,
                        std::initializer_list<std::string_view> names) {
  Finding finding{.kind = kind, .summary = VFormat(format, args)};
  finding.identity = WithoutNumbers(finding.summary);
  for (const std::string_view name : names) (finding.identity += ' ') += name;
  return Failure(std::move(finding));
}

Finding FindingOf(const Error& error) {
  Finding finding = error.ToFinding();
  if (const Call& call = CurrentCall(); *call.function != '\0') {
    finding.notes.insert(
        finding.notes.begin(),
        {.text = Format("in {}", call.function), .call = call});
  }
  return finding;
}

Failure CannotDo(std::string_view verb, const std::string& path, int error) {
  return Failure(FileError::Of(verb, path, error));
}

Failure InContext(std::string_view context, Error error) {
  error.message = Format("{}: {}", context, error.message);
  return Failure(std::move(error));
}

}  // namespace mgpu
