// Where an instruction is, in the terms of a finding.

#ifndef MGPU_SIM_MACHINE_LOCATION_H_
#define MGPU_SIM_MACHINE_LOCATION_H_

#include "runtime/finding.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::exec {

// `instruction` may be null. Inlined code is placed in the function's own
// source, since the innermost place is often a vendor's header.
inline KernelLocation Locate(const ptx::Module& module,
                             const ptx::Instruction* instruction) {
  if (instruction == nullptr) return {};
  const ptx::SourceLocation& source = instruction->inlined_at.line != 0
                                          ? instruction->inlined_at
                                          : instruction->source;
  if (source.file >= module.files.size())
    return {.ptx_line = instruction->line};
  return {module.files[source.file], source.line, instruction->line};
}

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_LOCATION_H_
