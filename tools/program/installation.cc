#include "tools/program/installation.h"

#include <sys/auxv.h>

#include <initializer_list>

#include "tools/process/failure.h"
#include "tools/process/files.h"

namespace mgpu::tools {
namespace {

Installation InPrefix(const std::string& command) {
  const std::string root = DirectoryOf(DirectoryOf(command));
  return {.command = command,
          .library = root + "/lib/libmgpu.so",
          .hooks = root + "/lib/libmgpu_hooks.so",
          .launcher = root + "/libexec/mgpu/launcher",
          .redirect = root + "/libexec/mgpu/libmgpu_redirect.so"};
}

// Runfiles have this shape too, in any repository.
Installation InBazelOutputs(const std::string& command) {
  const std::string root = DirectoryOf(DirectoryOf(command));
  return {.command = command,
          .library = root + "/libmgpu.so",
          .hooks = root + "/tools/shims/hooks/libmgpu_hooks.so",
          .launcher = root + "/tools/shims/launcher",
          .redirect = root + "/tools/shims/libmgpu_redirect.so"};
}

// Null if nothing is missing.
const std::string* FirstMissing(const Installation& files) {
  for (const std::string* file :
       {&files.library, &files.hooks, &files.launcher, &files.redirect}) {
    if (!IsFile(*file)) return file;
  }
  return nullptr;
}

}  // namespace

Result<Installation> FindInstallation() {
  const std::string real = RealPath("/proc/self/exe");
  // Remote execution may make each runfile a link into a store of its own.
  const std::string invoked =
      AbsolutePath(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  for (const Installation& files :
       {InPrefix(real), InBazelOutputs(real), InBazelOutputs(invoked)}) {
    if (FirstMissing(files) == nullptr) return files;
  }
  const Installation expected = InPrefix(real);
  return Fail(
      kUnavailable,
      "the installation is incomplete: {} is missing\nMove bin, lib "
      "and libexec together, or link to bin/mgpu instead of copying it.",
      Quote(*FirstMissing(expected)));
}

}  // namespace mgpu::tools
