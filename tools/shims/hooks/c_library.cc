// The C library's functions that touch their caller's memory. Compilers leave
// calls of them as they are, so they are replaced for the whole process. Only
// instrumented callers are checked: libmgpu.so too calls them, for its copies.

#include <sys/types.h>

#include <cerrno>
#include <cstddef>
#include <utility>

#include "tools/shims/hooks/hooks.h"

// The fortified functions lead to the C library's code without a look-up, so
// they work before any constructor has run. Under their own names the compiler
// would turn them back into the functions that this file defines.
extern "C" void* LibcMemmove(void* to, const void* from, size_t bytes,
                             size_t room) __asm__("__memmove_chk");
extern "C" void* LibcMemset(void* to, int value, size_t bytes,
                            size_t room) __asm__("__memset_chk");

namespace mgpu::hooks {
namespace {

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

MGPU_HOOK ssize_t write(int file, const void* from, size_t bytes) {
  static const auto hidden = MGPU_HIDDEN(write);
  if (IsInstrumented(MGPU_CALLER)) Read(from, bytes, MGPU_CALLER);
  return hidden(file, from, bytes);
}

MGPU_HOOK size_t fwrite(const void* from, size_t size, size_t count,
                        void* file) {
  static const auto hidden = MGPU_HIDDEN(fwrite);
  if (IsInstrumented(MGPU_CALLER)) Read(from, size * count, MGPU_CALLER);
  return hidden(from, size, count, file);
}

// Only afterwards is it known how much these two write. A protected page stops
// them short, and then its first byte counts too.

MGPU_HOOK ssize_t read(int file, void* to, size_t bytes) {
  static const auto hidden = MGPU_HIDDEN(read);
  const ssize_t done = hidden(file, to, bytes);
  const size_t touched = done >= 0 ? done : errno == EFAULT ? 1 : 0;
  if (IsInstrumented(MGPU_CALLER)) Write(to, touched, MGPU_CALLER);
  return done;
}

MGPU_HOOK size_t fread(void* to, size_t size, size_t count, void* file) {
  static const auto hidden = MGPU_HIDDEN(fread);
  const int earlier_error = std::exchange(errno, 0);
  const size_t done = hidden(to, size, count, file);
  const size_t touched = size * (errno == EFAULT ? done + 1 : done);
  if (errno == 0) errno = earlier_error;
  if (IsInstrumented(MGPU_CALLER)) Write(to, touched, MGPU_CALLER);
  return done;
}

}  // namespace mgpu::hooks
