// Runs a compiled MLIR program:
//
//   launcher PROGRAM.so ENTRY void|integer
//
// An integer result is the exit code.

#include <dlfcn.h>

#include <cstdio>
#include <string_view>

#include "runtime/kind.h"

// When mgpu is built with AddressSanitizer: an MLIR program's unfreed memrefs
// are its own affair.
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() {
  return 1;
}

// When it is built with ThreadSanitizer, which cannot see the atomics of MLIR's
// own library.
extern "C" [[gnu::visibility("default")]] const char*
__tsan_default_suppressions() {
  return "race:libmlir_async_runtime.so";
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: launcher PROGRAM.so ENTRY void|integer\n", stderr);
    return mgpu::kExitUsage;
  }
  // A failed `cf.assert` prints its message and aborts without flushing.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);

  void* program = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  void* entry = program == nullptr ? nullptr : dlsym(program, argv[2]);
  if (entry == nullptr) {
    std::string_view reason = dlerror();
    if (reason.starts_with(argv[1])) {
      reason.remove_prefix(std::string_view(argv[1]).size() + 2);
    }
    const bool undefined = reason.find("undefined symbol") != reason.npos;
    std::fprintf(stderr, "mgpu: error: cannot load the program: %.*s\n%s",
                 static_cast<int>(reason.size()), &reason.front(),
                 undefined ? "  A function that the file only declares can "
                             "come from a --shared-lib.\n"
                           : "");
    return mgpu::kExitUsage;
  }
  if (std::string_view(argv[3]) == "void") {
    reinterpret_cast<void (*)()>(entry)();
    return 0;
  }
  // An exit code has eight bits, which every wider integer returns alike.
  return reinterpret_cast<unsigned char (*)()>(entry)();
}
