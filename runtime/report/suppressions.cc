#include "runtime/report/suppressions.h"

#include <fnmatch.h>

#include <algorithm>

#include "runtime/image/portable_name.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu {
namespace {

// The sanitizers' patterns match anywhere in a name unless `^` or `$` anchors
// them, and only `*` is special.
std::string GlobOf(std::string_view pattern) {
  const bool at_start = pattern.starts_with('^');
  if (at_start) pattern.remove_prefix(1);
  const bool at_end = pattern.ends_with('$');
  if (at_end) pattern.remove_suffix(1);
  std::string glob = at_start ? "" : "*";
  for (const char c : pattern) {
    if (c == '?' || c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return at_end ? glob : glob + '*';
}

// The pattern for the names that `mgpu run` gives kernels that PTX cannot name.
std::string WithPortableParts(std::string_view pattern) {
  const bool at_start = pattern.starts_with('^');
  std::vector<std::string> parts;
  for (const std::string_view part : Split(pattern.substr(at_start), '*')) {
    parts.push_back(PortableName(part));
  }
  return (at_start ? "^" : "") + Join(parts, "*");
}

// The `#` in a demangled name such as `f::{lambda()#2}` starts no comment.
std::string_view WithoutComment(std::string_view line) {
  size_t at = line.find('#');
  while (at != std::string_view::npos && at > 0 && line[at - 1] == ')' &&
         LeadingNumber(line.substr(at + 1)) != 0) {
    at = line.find('#', at + 1);
  }
  return line.substr(0, at);
}

Result<std::optional<Kind>> ParseKind(std::string_view name) {
  if (name == "*") return std::optional<Kind>();
  const std::optional<Kind> kind = KindNamed(Lowercase(name));
  if (!kind) {
    return Fail(Kind::kInvalidArgument, "{} is not one of: {}, *", Quote(name),
                Join(kKindNames, ", "));
  }
  if (AlwaysEndsTheProcess(*kind)) {
    return Fail(Kind::kInvalidArgument,
                "{} cannot be suppressed, since no program can go on after it",
                name);
  }
  return kind;
}

}  // namespace

Result<Suppressions> Suppressions::Parse(std::string_view text,
                                         std::string_view file) {
  if (text.find('\0') != std::string_view::npos) {
    return Fail(Kind::kInvalidArgument,
                "{}: this is not UTF-8 text; save it as that", file);
  }
  Suppressions suppressions;
  int number = 0;
  for (const std::string_view whole_line : Lines(text)) {
    ++number;
    const std::string_view line = Trim(WithoutComment(whole_line));
    if (line.empty()) continue;
    const size_t colon = line.find(':');
    const std::string_view pattern =
        colon == std::string_view::npos ? "" : Trim(line.substr(colon + 1));
    if (pattern.empty()) {
      return Fail(
          Kind::kInvalidArgument,
          "{}:{}: {} is not KIND:KERNEL, such as race:my_kernel or leak:*",
          file, number, Quote(line));
    }
    const Result<std::optional<Kind>> kind =
        ParseKind(Trim(line.substr(0, colon)));
    if (!kind) {
      return InContext(Format("{}:{}", file, number), kind.error());
    }
    suppressions.rules_.push_back({*kind, GlobOf(pattern)});
    if (const std::string other = WithPortableParts(pattern);
        other != pattern) {
      suppressions.rules_.push_back({*kind, GlobOf(other)});
    }
  }
  return suppressions;
}

bool Suppressions::Covers(const Finding& finding) const {
  if (AlwaysEndsTheProcess(finding.kind)) return false;
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    if (rule.kind && rule.kind != finding.kind) return false;
    const auto matches = [&](const std::string& name) {
      return fnmatch(rule.glob.c_str(), name.c_str(), 0) == 0;
    };
    if (finding.kernels.empty()) return matches("");
    return std::ranges::any_of(finding.kernels, [&](const std::string& kernel) {
      return matches(kernel) || matches(Demangle(kernel));
    });
  });
}

}  // namespace mgpu
