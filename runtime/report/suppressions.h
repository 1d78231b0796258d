// The findings that a user has chosen to pass over (docs/reference/formats.md).

#ifndef MGPU_RUNTIME_REPORT_SUPPRESSIONS_H_
#define MGPU_RUNTIME_REPORT_SUPPRESSIONS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "runtime/result.h"

namespace mgpu {

class Suppressions {
 public:
  // Each line is `KIND:PATTERN`, a `#` comment or empty. `file` names the text
  // in errors.
  static Result<Suppressions> Parse(std::string_view text,
                                    std::string_view file);

  // Whether a line has the finding's kind and matches one of its kernels, by
  // its symbol or its demangled name. Only `*` matches a finding with no
  // kernel.
  bool Covers(const Finding& finding) const;

 private:
  struct Rule {
    std::optional<Kind> kind;  // None for `*`.
    std::string glob;          // Matches a whole name.
  };

  std::vector<Rule> rules_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_SUPPRESSIONS_H_
