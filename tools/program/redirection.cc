#include "tools/program/redirection.h"

#include "support/file.h"
#include "tools/process/environment.h"
#include "tools/process/files.h"
#include "tools/process/temporary_directory.h"
#include "tools/program/stand_ins.h"

namespace mgpu::tools {
namespace {

// Joins two lists with a colon. An empty item would mean the working directory.
std::string List(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second
                                         : Format("{}:{}", first, second);
}

}  // namespace

Status Redirect(const Installation& installation,
                const TemporaryDirectory& directory, Environment& environment) {
  const std::string redirect = directory.File("libmgpu_redirect.so");
  MGPU_RETURN_IF_ERROR(MakeSymlink(installation.redirect, redirect));
  MGPU_RETURN_IF_ERROR(
      MakeSymlink(installation.hooks, directory.File("libmgpu_hooks.so")));
  for (const char* name :
       {"libmgpu.so", "libmlir_cuda_runtime.so", "libmlir_rocm_runtime.so"}) {
    MGPU_RETURN_IF_ERROR(
        MakeSymlink(installation.library, directory.File(name)));
  }
  environment["LD_AUDIT"] = List(redirect, Variable("LD_AUDIT"));
  environment["LD_PRELOAD"] = List(Variable("LD_PRELOAD"), redirect);
  environment["LD_LIBRARY_PATH"] =
      List(directory.path(), Variable("LD_LIBRARY_PATH"));
  // Under LD_AUDIT the loader sizes static TLS before it has seen the program's
  // libraries, and GCC's libtsan.so needs much of it.
  environment["GLIBC_TUNABLES"] = List("glibc.rtld.optional_static_tls=1048576",
                                       Variable("GLIBC_TUNABLES"));
  // ASan refuses to start after a preloaded library, lest that one hide its
  // functions. Ours passes on the few calls that it takes.
  environment["ASAN_OPTIONS"] =
      List("verify_asan_link_order=0", Variable("ASAN_OPTIONS"));

  std::string saved;
  for (const auto& [name, value] : environment) {
    saved += Format("{}={}", name, value) + '\0';
  }
  MGPU_RETURN_IF_ERROR(WriteFile(directory.File("environment"), saved));
  return {};
}

Result<Environment> InstallStandIns(const Installation& installation,
                                    const TemporaryDirectory& directory) {
  for (const std::string_view name : kStandIns) {
    MGPU_RETURN_IF_ERROR(
        MakeSymlink(installation.command, directory.File(name)));
  }
  return Environment{{"PATH", List(directory.path(), Variable("PATH"))}};
}

}  // namespace mgpu::tools
