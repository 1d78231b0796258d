// MLIR source as editors save it, turned into what MLIR's lexer takes.

#ifndef MGPU_TOOLS_MLIR_SOURCE_TEXT_H_
#define MGPU_TOOLS_MLIR_SOURCE_TEXT_H_

#include <string>
#include <string_view>

namespace mgpu::tools {

// `DecodeText`, with an LF for each lone CR. Line numbers, and bytecode, stay
// as they are.
std::string CleanSource(std::string_view bytes);

// What to change if `text` has a `gpu.printf` in another version's syntax than
// that of MLIR `version`. Otherwise empty.
std::string_view AdviceOnSyntax(std::string_view text, int version);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_SOURCE_TEXT_H_
