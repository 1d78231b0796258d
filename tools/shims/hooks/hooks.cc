#include "tools/shims/hooks/hooks.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "runtime/kind.h"

namespace mgpu::hooks {
namespace {

struct Segment {
  std::atomic<uintptr_t> start;
  std::atomic<uintptr_t> bytes;  // 0 until `start` is set.
};

std::array<Segment, 256> segments;
std::atomic<size_t> segment_count;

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

}  // namespace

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

}  // namespace mgpu::hooks
