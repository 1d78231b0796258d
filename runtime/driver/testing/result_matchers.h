// GoogleMock matchers for a `Result`.

#ifndef MGPU_RUNTIME_DRIVER_TESTING_RESULT_MATCHERS_H_
#define MGPU_RUNTIME_DRIVER_TESTING_RESULT_MATCHERS_H_

#include <gmock/gmock.h>

#include <string>

#include "runtime/result.h"

namespace mgpu {

MATCHER(Succeeds, "") {
  if (!arg) *result_listener << "which says: " << arg.error().Text();
  return arg.has_value();
}

MATCHER_P2(FailsWith, kind, text, "") {
  if (arg) return false;
  *result_listener << "which is " << KindName(arg.error().kind) << ": "
                   << arg.error().Text();
  return arg.error().kind == kind &&
         arg.error().Text().find(text) != std::string::npos;
}

}  // namespace mgpu

#endif  // MGPU_RUNTIME_DRIVER_TESTING_RESULT_MATCHERS_H_
