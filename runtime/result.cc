#include "runtime/result.h"

#include <cerrno>

namespace mgpu {

std::string Error::Text() const {
  return subject + message + (advice.empty() ? "" : "\n") + advice;
}

Failure::Failure(Error&& error) : unexpected(std::move(error)) {}
Failure::Failure(const Error& error) : unexpected(error) {}

Failure::Failure(Finding finding)
    : unexpected(Error{finding.kind, std::move(finding.summary),
                       std::move(finding.advice), std::move(finding.subject),
                       finding.origin, std::move(finding.notes),
                       std::move(finding.identity)}) {}

Failure::Failure(FileError error)
    : unexpected(Error{
          error.number == ENOSPC ? Kind::kDriverError : Kind::kInvalidArgument,
          std::move(error.message)}) {}

Failure Failure::WithAdvice(std::string_view advice) && {
  value().advice = advice;
  return std::move(*this);
}

Failure Failure::WithNote(Note note) && {
  value().notes.push_back(std::move(note));
  return std::move(*this);
}

Failure Failure::WithOrigin(const BufferOrigin& origin) && {
  value().origin = origin;
  return std::move(*this);
}

Failure internal::VFail(Kind kind, fmt::string_view format,
                        fmt::format_args args,
                        std::initializer_list<std::string_view> names) {
  Error error{.kind = kind,
              .message = VFormat(format, args),
              .identity = {format.data(), format.size()}};
  for (const std::string_view name : names) (error.identity += ' ') += name;
  return Failure(std::move(error));
}

Finding FindingOf(Error error) {
  if (const Call& call = CurrentCall(); *call.function != '\0') {
    error.notes.insert(error.notes.begin(),
                       {.text = Format("in {}", call.function), .call = call});
  }
  if (error.identity.empty()) error.identity = error.message;
  return {.kind = error.kind,
          .subject = std::move(error.subject),
          .summary = std::move(error.message),
          .origin = error.origin,
          .notes = std::move(error.notes),
          .advice = std::move(error.advice),
          .identity = std::move(error.identity)};
}

Failure CannotDo(std::string_view verb, const std::string& path, int error) {
  return Failure(FileError::Of(verb, path, error));
}

Failure InContext(std::string_view context, Error error) {
  error.message = Format("{}: {}", context, error.message);
  return Failure(std::move(error));
}

}  // namespace mgpu
