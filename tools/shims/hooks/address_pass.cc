// What LLVM's `asan` pass calls, both under its own prefix and under the one
// that `mgpu run` gives it, which cannot collide with a real sanitizer.

#include <cstddef>

#include "tools/shims/hooks/hooks.h"

namespace mgpu::hooks {

#define MGPU_SIZED_HOOKS(prefix, bytes)                 \
  MGPU_HOOK void prefix##load##bytes(const void* at) {  \
    Read(at, bytes, MGPU_CALLER);                       \
  }                                                     \
  MGPU_HOOK void prefix##store##bytes(const void* at) { \
    Write(at, bytes, MGPU_CALLER);                      \
  }

#define MGPU_ACCESS_HOOKS(prefix)                                             \
  MGPU_SIZED_HOOKS(prefix, 1)                                                 \
  MGPU_SIZED_HOOKS(prefix, 2)                                                 \
  MGPU_SIZED_HOOKS(prefix, 4)                                                 \
  MGPU_SIZED_HOOKS(prefix, 8)                                                 \
  MGPU_SIZED_HOOKS(prefix, 16)                                                \
  MGPU_HOOK void prefix##loadN(const void* at, size_t bytes) {                \
    Read(at, bytes, MGPU_CALLER);                                             \
  }                                                                           \
  MGPU_HOOK void prefix##storeN(const void* at, size_t bytes) {               \
    Write(at, bytes, MGPU_CALLER);                                            \
  }                                                                           \
  MGPU_HOOK void* prefix##memcpy(void* to, const void* from, size_t bytes) {  \
    return Memmove(to, from, bytes, MGPU_CALLER);                             \
  }                                                                           \
  MGPU_HOOK void* prefix##memmove(void* to, const void* from, size_t bytes) { \
    return Memmove(to, from, bytes, MGPU_CALLER);                             \
  }                                                                           \
  MGPU_HOOK void* prefix##memset(void* to, int value, size_t bytes) {         \
    return Memset(to, value, bytes, MGPU_CALLER);                             \
  }

MGPU_ACCESS_HOOKS(__asan_)
MGPU_ACCESS_HOOKS(__mgpu_)

// There is no shadow memory to set up or to clear.
MGPU_HOOK void __asan_init() {}
MGPU_HOOK void __asan_version_mismatch_check_v8() {}
MGPU_HOOK void __asan_handle_no_return() {}

}  // namespace mgpu::hooks
