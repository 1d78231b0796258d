// The edits of source text and of generic IR for which MLIR has no pass.

#ifndef MGPU_TOOLS_MLIR_REWRITE_H_
#define MGPU_TOOLS_MLIR_REWRITE_H_

#include <string>
#include <string_view>

namespace mgpu::tools {

// `DecodeText`, with an LF for each lone CR. Line numbers, and bytecode, stay
// as they are.
std::string CleanSource(std::string_view bytes);

// What to change if `text` has a `gpu.printf` in another version's syntax than
// that of MLIR `version`. Otherwise empty.
std::string_view AdviceOnSyntax(std::string_view text, int version);

// Gives each plain memory operation a stream of its own, for which the host
// then waits. Unlike `gpu-async-region`, it orders nothing else, so a missing
// wait stays missing.
std::string GiveTokensToPlainOperations(std::string_view generic_ir);

// Drops the targets of every `gpu.module`, and its choice among them.
std::string WithoutTargets(std::string_view generic_ir);

// Gives every symbol that the module defines its `PortableName`. A kernel is
// named after the function that launches it, so the host's symbols count too.
std::string WithPortableNames(std::string_view generic_ir);

// Changes the file that locations name.
std::string WithSourceRenamed(std::string_view generic_ir,
                              std::string_view from, std::string_view to);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_MLIR_REWRITE_H_
