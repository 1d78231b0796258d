// Puts a program that `mgpu run --` started, and all that it starts, on mgpu.
// The library is loaded twice, from a directory that also holds `libmgpu.so`
// and `environment`, a list of NAME=VALUE strings that each end in NUL.
//
// - Through LD_AUDIT, it answers each request for upstream's runtime, by name
//   or by path, linked or opened, with libmgpu.so.
// - Through LD_PRELOAD, it notices that a harness dropped LD_AUDIT, as lit does
//   along with MGPU_*, and starts the process again with the variables back.
//
// It runs before all other initializers, so it keeps to system calls, `malloc`
// and string functions.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

using Path = char[PATH_MAX];

const char* OwnPath() {
  Dl_info info = {};
  dladdr(reinterpret_cast<void*>(&OwnPath), &info);
  return info.dli_fname;
}

void SiblingPath(const char* name, Path& path) {
  const char* own = OwnPath();
  const int directory = static_cast<int>(std::strrchr(own, '/') - own);
  std::snprintf(path, sizeof path, "%.*s/%s", directory, own, name);
}

// The entry that starts with `prefix`, such as "PATH=", or the list's null end.
char** Find(char** environment, std::string_view prefix) {
  while (*environment != nullptr &&
         !std::string_view(*environment).starts_with(prefix)) {
    ++environment;
  }
  return environment;
}

// `environment`, and each saved variable that it lacks; null on failure. The
// saved LD_AUDIT always wins, so that a process starts again only once.
char** WithSavedVariables(char** environment) {
  Path path;
  SiblingPath("environment", path);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return nullptr;
  const size_t size = lseek(file, 0, SEEK_END);
  void* saved = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (saved == MAP_FAILED) return nullptr;

  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  auto** merged =
      static_cast<char**>(std::calloc(count + size + 1, sizeof(char*)));
  if (merged == nullptr) return nullptr;
  std::copy_n(environment, count, merged);
  for (size_t offset = 0; offset < size;) {
    char* entry = static_cast<char*>(saved) + offset;
    const std::string_view prefix(entry, std::strcspn(entry, "=") + 1);
    char** slot = Find(merged, prefix);
    if (*slot == nullptr || prefix == "LD_AUDIT=") *slot = entry;
    offset += std::strlen(entry) + 1;
  }
  return merged;
}

[[gnu::constructor]] void RestoreEnvironment(int /*argc*/, char** argv,
                                             char** environment) {
  const char* audit = *Find(environment, "LD_AUDIT=");
  if (audit != nullptr && std::strstr(audit, OwnPath()) != nullptr) return;
  // Started as `ld.so PROGRAM`, the process's executable is not the program.
  if (getauxval(AT_BASE) == 0) return;
  Path program = {};
  if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return;
  char** restored = WithSavedVariables(environment);
  if (restored != nullptr) execve(program, argv, restored);
  std::free(restored);
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

[[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                  uintptr_t* /*cookie*/,
                                                  unsigned flag) {
  static Path library;  // The loader's lock guards it.
  const char* slash = std::strrchr(name, '/');
  const std::string_view file = slash == nullptr ? name : slash + 1;
  if (flag != LA_SER_ORIG || !(file.starts_with("libmlir_cuda_runtime.so") ||
                               file.starts_with("libmlir_rocm_runtime.so"))) {
    return const_cast<char*>(name);
  }
  SiblingPath("libmgpu.so", library);
  return library;
}

}  // extern "C"
