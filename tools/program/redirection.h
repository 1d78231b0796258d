// Makes a program that mgpu did not build use libmgpu.so.

#ifndef MGPU_TOOLS_PROGRAM_REDIRECTION_H_
#define MGPU_TOOLS_PROGRAM_REDIRECTION_H_

#include "runtime/result.h"
#include "tools/process/environment.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/installation.h"

namespace mgpu::tools {

// Fills `directory` as tools/shims/redirect.cc expects, and adds the dynamic
// loader's variables to `environment`. All of `environment` then reaches the
// program's descendants, even through a harness that keeps only LD_PRELOAD.
Status Redirect(const Installation& installation,
                const TemporaryDirectory& directory, Environment& environment);

// Links the stand-ins into `directory`, and returns a PATH that starts there.
Result<Environment> InstallStandIns(const Installation& installation,
                                    const TemporaryDirectory& directory);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_REDIRECTION_H_
