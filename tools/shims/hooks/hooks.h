// What the files of libmgpu_hooks.so share.

#ifndef MGPU_TOOLS_SHIMS_HOOKS_HOOKS_H_
#define MGPU_TOOLS_SHIMS_HOOKS_HOOKS_H_

#include <cstddef>

#include "mgpu/extensions.h"

#define MGPU_HOOK extern "C" __attribute__((visibility("default")))
// The instrumented code, as seen from a hook.
#define MGPU_CALLER __builtin_return_address(0)
// The function that the hook `name` hides.
#define MGPU_HIDDEN(name) reinterpret_cast<decltype(&(name))>(Hidden(#name))

namespace mgpu::hooks {

inline void Read(const void* address, size_t bytes, const void* caller) {
  mgpuCheckHostAccess(address, bytes, /*is_write=*/false, caller);
}

inline void Write(const void* address, size_t bytes, const void* caller) {
  mgpuCheckHostAccess(address, bytes, /*is_write=*/true, caller);
}

// Check, and then do what the C library's function of that name does.
void* Memmove(void* to, const void* from, size_t bytes, const void* caller);
void* Memset(void* to, int value, size_t bytes, const void* caller);

// Marks the program or library that holds `code` as instrumented, so that its
// calls of the C library's own functions are checked. Thread-safe.
void NoteInstrumented(const void* code);
bool IsInstrumented(const void* code);

// The definition of `name` that this library hides. If there is none, it ends
// the process with a message.
void* Hidden(const char* name);

}  // namespace mgpu::hooks

#endif  // MGPU_TOOLS_SHIMS_HOOKS_HOOKS_H_
