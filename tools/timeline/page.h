// The page that `mgpu run --html` writes.

#ifndef MGPU_TOOLS_TIMELINE_PAGE_H_
#define MGPU_TOOLS_TIMELINE_PAGE_H_

#include <string>
#include <string_view>

#include "runtime/result.h"

namespace mgpu::tools {

// One self-contained HTML page, without scripts, for the text of a trace that
// MGPU_TRACE wrote. It quotes the source files that the trace names, which are
// looked for from the working directory. `title` names the program.
Result<std::string> RenderTimelinePage(std::string_view trace,
                                       std::string_view title);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_TIMELINE_PAGE_H_
