// The page that `mgpu run --html` writes.

#ifndef MGPU_TOOLS_TIMELINE_PAGE_H_
#define MGPU_TOOLS_TIMELINE_PAGE_H_

#include <string>
#include <string_view>

#include "runtime/report/output_file.h"
#include "runtime/result.h"

namespace mgpu::tools {

// Pages that users have kept start like this too, so it must not change.
inline constexpr FileKind kPageKind = {"a timeline page", R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>mgpu: )"};

// One self-contained HTML page, without scripts, for the text of a trace that
// MGPU_TRACE wrote. It quotes the source files that the trace names, which are
// looked for from the working directory. `title` names the program.
Result<std::string> RenderTimelinePage(std::string_view trace,
                                       std::string_view title);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_TIMELINE_PAGE_H_
