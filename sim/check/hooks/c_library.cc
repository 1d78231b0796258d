// The C library's memory functions. GCC's -fsanitize=thread leaves calls of
// them as they are, so they are replaced for the whole process. Only
// instrumented callers are checked: libmgpu.so calls them too, to do the
// device's copies.

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "runtime/kind.h"
#include "sim/check/hooks/hooks.h"

// The fortified functions lead to the C library's code without a look-up, so
// they work before any constructor has run. Under their own names the compiler
// would turn them back into the functions that this file defines.
extern "C" void* LibcMemmove(void* to, const void* from, size_t bytes,
                             size_t room) __asm__("__memmove_chk");
extern "C" void* LibcMemset(void* to, int value, size_t bytes,
                            size_t room) __asm__("__memset_chk");

namespace mgpu::hooks {
namespace {

struct Segment {
  std::atomic<uintptr_t> start;
  std::atomic<uintptr_t> bytes;  // 0 until `start` is set.
};

std::array<Segment, 256> segments;
std::atomic<size_t> segment_count;

bool IsInstrumented(const void* code) {
  const size_t count = segment_count;
  for (size_t i = 0; i < count && i < segments.size(); ++i) {
    const uintptr_t bytes = segments[i].bytes;
    if (reinterpret_cast<uintptr_t>(code) - segments[i].start < bytes) {
      return true;
    }
  }
  return false;
}

int AddSegmentIfItHolds(dl_phdr_info* object, size_t /*size*/, void* code) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& header = object->dlpi_phdr[i];
    const uintptr_t start = object->dlpi_addr + header.p_vaddr;
    if (header.p_type != PT_LOAD ||
        reinterpret_cast<uintptr_t>(code) - start >= header.p_memsz) {
      continue;
    }
    if (const size_t slot = segment_count++; slot < segments.size()) {
      segments[slot].start = start;
      segments[slot].bytes = header.p_memsz;
    }
    return 1;
  }
  return 0;
}

void* MoveFor(const void* caller, void* to, const void* from, size_t bytes) {
  return IsInstrumented(caller) ? Memmove(to, from, bytes, caller)
                                : LibcMemmove(to, from, bytes, bytes);
}

int CompareFor(const void* caller, const void* a, const void* b, size_t bytes) {
  static const auto compare =
      reinterpret_cast<int (*)(const void*, const void*, size_t)>(
          Hidden("memcmp"));
  if (IsInstrumented(caller)) {
    Read(a, bytes, caller);
    Read(b, bytes, caller);
  }
  return compare(a, b, bytes);
}

}  // namespace

void* Memmove(void* to, const void* from, size_t bytes, const void* caller) {
  Read(from, bytes, caller);
  Write(to, bytes, caller);
  return LibcMemmove(to, from, bytes, bytes);
}

void* Memset(void* to, int value, size_t bytes, const void* caller) {
  Write(to, bytes, caller);
  return LibcMemset(to, value, bytes, bytes);
}

void NoteInstrumented(const void* code) {
  if (IsInstrumented(code) || segment_count >= segments.size()) return;
  dl_iterate_phdr(AddSegmentIfItHolds, const_cast<void*>(code));
}

void* Hidden(const char* name) {
  void* const function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) {
    std::fprintf(stderr,
                 "mgpu: error: the program calls %s, which no library after "
                 "libmgpu_hooks.so defines. Link that library after it.\n",
                 name);
    std::exit(kExitUsage);
  }
  return function;
}

MGPU_HOOK void* memcpy(void* to, const void* from, size_t bytes) {
  return MoveFor(MGPU_CALLER, to, from, bytes);
}

MGPU_HOOK void* memmove(void* to, const void* from, size_t bytes) {
  return MoveFor(MGPU_CALLER, to, from, bytes);
}

MGPU_HOOK void* memset(void* to, int value, size_t bytes) {
  return IsInstrumented(MGPU_CALLER) ? Memset(to, value, bytes, MGPU_CALLER)
                                     : LibcMemset(to, value, bytes, bytes);
}

MGPU_HOOK int memcmp(const void* a, const void* b, size_t bytes) {
  return CompareFor(MGPU_CALLER, a, b, bytes);
}

MGPU_HOOK int bcmp(const void* a, const void* b, size_t bytes) {
  return CompareFor(MGPU_CALLER, a, b, bytes);
}

}  // namespace mgpu::hooks
