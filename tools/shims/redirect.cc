// Puts a program that `mgpu run --` started, and all that it starts, on mgpu.
// The library is loaded twice, from a directory that also holds `libmgpu.so`
// and `environment`, a list of NAME=VALUE strings that each end in NUL.
//
// - Through LD_AUDIT, it answers each request for upstream's runtime, by name
//   or by path, linked or opened, with libmgpu.so.
// - Through LD_PRELOAD, it notices that a harness drops LD_AUDIT, as lit does
//   along with MGPU_*, and puts the variables back: in the call that starts a
//   program, or failing that, by starting the process again.
//
// It runs before all other initializers, and in children of `vfork`, so it
// keeps to system calls, the stack and string functions.

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>

namespace {

using Path = char[PATH_MAX];

// Looked up once, since that takes the loader's lock.
struct {
  const char* own_path;
  decltype(&execve) exec;
  decltype(&execvpe) exec_on_path;
  decltype(&posix_spawn) spawn;
  decltype(&posix_spawnp) spawn_on_path;
} known;

template <typename Function>
void FindNext(const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

void SiblingPath(const char* name, Path& path) {
  const char* own = known.own_path;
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

bool NamesUs(const char* entry) {
  return entry != nullptr && std::strstr(entry, known.own_path) != nullptr;
}

// Adds each of `saved` that `environment` lacks. The saved LD_AUDIT always
// wins, so that a process starts again only once.
void Restore(std::span<char> saved, char** environment) {
  for (size_t offset = 0; offset < saved.size();) {
    char* entry = &saved[offset];
    const std::string_view prefix(entry, std::strcspn(entry, "=") + 1);
    char** slot = Find(environment, prefix);
    if (*slot == nullptr || prefix == "LD_AUDIT=") *slot = entry;
    offset += std::strlen(entry) + 1;
  }
}

// Calls `start` with `environment`, and with what that lacks to stay on mgpu.
// Once the run has ended and its directory is gone, nothing is added.
template <typename Start>
int WithOurVariables(char* const* environment, Start start) {
  Path path;
  SiblingPath("environment", path);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return start(environment);
  const off_t size = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
  const std::span saved(static_cast<char*>(alloca(size + 1)), size);
  const bool is_read = pread(file, saved.data(), size, 0) == size;
  close(file);
  if (!is_read) return start(environment);

  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  const size_t room = std::ranges::count(saved, '\0') + 1;
  auto** merged = static_cast<char**>(alloca((count + room) * sizeof(char*)));
  std::fill_n(std::copy_n(environment, count, merged), room, nullptr);
  if (!NamesUs(*Find(merged, "LD_AUDIT="))) Restore(saved, merged);

  char** preload = Find(merged, "LD_PRELOAD=");
  if (NamesUs(*preload)) return start(merged);
  const char* others = *preload == nullptr ? "LD_PRELOAD=" : *preload;
  const size_t bytes = std::strlen(others) + std::strlen(known.own_path) + 2;
  *preload = static_cast<char*>(alloca(bytes));
  std::snprintf(*preload, bytes, "%s:%s", others, known.own_path);
  return start(merged);
}

void StartAgain(char** argv, char** environment) {
  // Started as `ld.so PROGRAM`, the process's executable is not the program.
  if (getauxval(AT_BASE) == 0) return;
  Path program = {};
  if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return;
  WithOurVariables(environment, [&](char* const* restored) {
    return restored == environment ? 0 : known.exec(program, argv, restored);
  });
}

[[gnu::constructor]] void Start(int /*argc*/, char** argv, char** environment) {
  Dl_info info = {};
  dladdr(reinterpret_cast<void*>(&Start), &info);
  known.own_path = info.dli_fname;
  FindNext("execve", known.exec);
  FindNext("execvpe", known.exec_on_path);
  FindNext("posix_spawn", known.spawn);
  FindNext("posix_spawnp", known.spawn_on_path);
  if (!NamesUs(*Find(environment, "LD_AUDIT="))) StartAgain(argv, environment);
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

[[gnu::visibility("default")]] int execve(const char* path, char* const* argv,
                                          char* const* environment) noexcept {
  return WithOurVariables(environment, [&](char* const* kept) {
    return known.exec(path, argv, kept);
  });
}

[[gnu::visibility("default")]] int execvpe(const char* path, char* const* argv,
                                           char* const* environment) noexcept {
  return WithOurVariables(environment, [&](char* const* kept) {
    return known.exec_on_path(path, argv, kept);
  });
}

[[gnu::visibility("default")]] int execv(const char* path,
                                         char* const* argv) noexcept {
  return execve(path, argv, environ);
}

[[gnu::visibility("default")]] int execvp(const char* path,
                                          char* const* argv) noexcept {
  return execvpe(path, argv, environ);
}

[[gnu::visibility("default")]] int posix_spawn(
    pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
    const posix_spawnattr_t* attributes, char* const* argv,
    char* const* environment) {
  return WithOurVariables(environment, [&](char* const* kept) {
    return known.spawn(child, path, actions, attributes, argv, kept);
  });
}

[[gnu::visibility("default")]] int posix_spawnp(
    pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
    const posix_spawnattr_t* attributes, char* const* argv,
    char* const* environment) {
  return WithOurVariables(environment, [&](char* const* kept) {
    return known.spawn_on_path(child, path, actions, attributes, argv, kept);
  });
}

}  // extern "C"
