// How functions fail inside the project.

#ifndef MGPU_RUNTIME_RESULT_H_
#define MGPU_RUNTIME_RESULT_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

#include "runtime/finding.h"
#include "runtime/kind.h"
#include "support/file.h"
#include "support/format.h"

namespace mgpu {

// The C ABI turns an error into a finding, and adds the call that failed as its
// first note.
struct Error {
  Kind kind;
  std::string message;  // Starts in lower case and names the bad value.
  // The rest of that finding, such as advice, notes and an origin; may be null.
  // It lies apart because even a success clears a `Result`'s every byte.
  std::shared_ptr<const Finding> details;

  // The finding, without the call. Its words stand in for an empty identity.
  Finding ToFinding() const;
  // The message and then the advice, for where an error ends as plain text.
  std::string Text() const;
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

// Converts to any `Result`:
//   return Fail(kind, "there is no device {}", 3).WithAdvice("Choose 0.");
class Failure : public tl::unexpected<Error> {
 public:
  explicit Failure(Error&& error);
  explicit Failure(const Error& error);
  // For a call that fails with what would otherwise be reported.
  explicit Failure(Finding finding);
  // The user's mistake, and so kInvalidArgument, unless the disk is full.
  explicit Failure(FileError error);

  Failure WithAdvice(std::string_view advice) const;
  Failure WithNote(Note note) const;
  Failure WithOrigin(const BufferOrigin& origin) const;
};

// `text` without its numbers and addresses, which change from one turn of a
// loop to the next, for a finding's identity. Digits inside a name stay.
std::string WithoutNumbers(std::string_view text);

namespace internal {
Failure VFail(Kind kind, fmt::string_view format, fmt::format_args args,
              std::initializer_list<std::string_view> names);

template <typename T>
std::string_view NameOrNothing(const T& argument) {
  if constexpr (std::is_convertible_v<const T&, std::string_view> &&
                !std::is_same_v<T, std::string>) {
    return argument;
  } else {
    return {};
  }
}
}  // namespace internal

// The error's identity is its message `WithoutNumbers`, and in full the
// arguments that are names: C strings, views and `QuotedSymbol`s.
template <typename... Args>
Failure Fail(Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  return internal::VFail(kind, format, fmt::make_format_args(args...),
                         {internal::NameOrNothing(args)...});
}

// The finding for an error that the current call returned.
Finding FindingOf(const Error& error);

// Fails with `FileError::Of` these.
Failure CannotDo(std::string_view verb, const std::string& path, int error);

// `error`, with "CONTEXT: " before its message.
Failure InContext(std::string_view context, Error error);

}  // namespace mgpu

// Evaluates a `Result`, and returns its error if it has one.
#define MGPU_RETURN_IF_ERROR(expression)                      \
  do {                                                        \
    if (auto mgpu_status = (expression); !mgpu_status) {      \
      return ::mgpu::Failure(std::move(mgpu_status).error()); \
    }                                                         \
  } while (false)

// The same, and otherwise assigns the value:
//   MGPU_ASSIGN_OR_RETURN(Stream stream, backend.CreateStream());
#define MGPU_ASSIGN_OR_RETURN(target, expression) \
  MGPU_INTERNAL_ASSIGN(MGPU_INTERNAL_NAME(__LINE__), target, expression)

#define MGPU_INTERNAL_PASTE(line) mgpu_result_##line
#define MGPU_INTERNAL_NAME(line) MGPU_INTERNAL_PASTE(line)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define MGPU_INTERNAL_ASSIGN(result, target, expression)          \
  auto result = (expression);                                     \
  if (!result) return ::mgpu::Failure(std::move(result).error()); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // MGPU_RUNTIME_RESULT_H_
