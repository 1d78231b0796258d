// How functions fail inside the project.

#ifndef MGPU_RUNTIME_RESULT_H_
#define MGPU_RUNTIME_RESULT_H_

#include <string>
#include <tl/expected.hpp>
#include <utility>

#include "runtime/kind.h"
#include "support/format.h"

namespace mgpu {

// The C ABI turns an error into a finding, and adds the call and its source
// line. The message starts in lower case and names the bad value. Further lines
// may follow the first, as whole sentences.
struct Error {
  Kind kind;
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

// Converts to any `Result`.
using Failure = tl::unexpected<Error>;

template <typename... Args>
Failure Fail(Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  return Failure(
      Error{kind, internal::VFormat(format, fmt::make_format_args(args...))});
}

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
