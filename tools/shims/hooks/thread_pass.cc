// What GCC and Clang call from code built with -fsanitize=thread. That code
// leaves its atomic operations to these functions, which make them all
// sequentially consistent.

#include <cstddef>
#include <cstdint>

#include "tools/shims/hooks/hooks.h"
#include "tools/shims/hooks/synchronization.h"

namespace mgpu::hooks {
namespace {

using Word8 = uint8_t;
using Word16 = uint16_t;
using Word32 = uint32_t;
using Word64 = uint64_t;
using Word128 = __uint128_t;

// Unlike __atomic_compare_exchange, this needs no libatomic for 16 bytes.
template <typename T>
T CompareAndSwap(T* at, T expected, T desired) {
  return __sync_val_compare_and_swap(at, expected, desired);
}

template <typename T>
T Load(const T* at, const void* caller) {
  Read(at, sizeof(T), caller);
  T value;
  if constexpr (sizeof(T) == sizeof(Word128)) {
    value = CompareAndSwap<T>(const_cast<T*>(at), 0, 0);
  } else {
    value = __atomic_load_n(at, __ATOMIC_SEQ_CST);
  }
  Acquire(at);
  return value;
}

// Stores `next(old)` and returns `old`.
template <typename T, typename Next>
T Update(T* at, const void* caller, Next next) {
  Write(at, sizeof(T), caller);
  Release(at);
  T old = 0;
  for (T seen; (seen = CompareAndSwap<T>(at, old, next(old))) != old;)
    old = seen;
  Acquire(at);
  return old;
}

template <typename T>
T Exchange(T* at, T expected, T desired, const void* caller) {
  Write(at, sizeof(T), caller);
  Release(at);
  const T seen = CompareAndSwap(at, expected, desired);
  Acquire(at);
  return seen;
}

template <typename T>
int TryExchange(T* at, T* expected, T desired, const void* caller) {
  const T seen = Exchange(at, *expected, desired, caller);
  if (seen == *expected) return 1;
  *expected = seen;
  return 0;
}

}  // namespace

#define MGPU_PLAIN_HOOKS(flavor, bytes)                         \
  MGPU_HOOK void __tsan##flavor##read##bytes(const void* at) {  \
    Read(at, bytes, MGPU_CALLER);                               \
  }                                                             \
  MGPU_HOOK void __tsan##flavor##write##bytes(const void* at) { \
    Write(at, bytes, MGPU_CALLER);                              \
  }

#define MGPU_UPDATE_HOOK(bits, name, result)                                  \
  MGPU_HOOK Word##bits __tsan_atomic##bits##_##name(Word##bits* at,           \
                                                    Word##bits value, int) {  \
    return Update(at, MGPU_CALLER,                                            \
                  [=]([[maybe_unused]] Word##bits old) { return (result); }); \
  }

#define MGPU_TRY_EXCHANGE_HOOK(bits, strength)                              \
  MGPU_HOOK int __tsan_atomic##bits##_compare_exchange_##strength(          \
      Word##bits* at, Word##bits* expected, Word##bits desired, int, int) { \
    return TryExchange(at, expected, desired, MGPU_CALLER);                 \
  }

#define MGPU_HOOKS_OF_SIZE(bytes, bits)                                        \
  MGPU_PLAIN_HOOKS(_, bytes)                                                   \
  MGPU_PLAIN_HOOKS(_unaligned_, bytes)                                         \
  MGPU_PLAIN_HOOKS(_volatile_, bytes)                                          \
  MGPU_PLAIN_HOOKS(_unaligned_volatile_, bytes)                                \
  MGPU_UPDATE_HOOK(bits, exchange, value)                                      \
  MGPU_UPDATE_HOOK(bits, fetch_add, old + value)                               \
  MGPU_UPDATE_HOOK(bits, fetch_sub, old - value)                               \
  MGPU_UPDATE_HOOK(bits, fetch_and, (old & value))                             \
  MGPU_UPDATE_HOOK(bits, fetch_or, old | value)                                \
  MGPU_UPDATE_HOOK(bits, fetch_xor, old ^ value)                               \
  MGPU_UPDATE_HOOK(bits, fetch_nand, ~(old & value))                           \
  MGPU_TRY_EXCHANGE_HOOK(bits, strong)                                         \
  MGPU_TRY_EXCHANGE_HOOK(bits, weak)                                           \
  MGPU_HOOK Word##bits __tsan_atomic##bits##_load(const Word##bits* at, int) { \
    return Load(at, MGPU_CALLER);                                              \
  }                                                                            \
  MGPU_HOOK void __tsan_atomic##bits##_store(Word##bits* at, Word##bits value, \
                                             int) {                            \
    Update(at, MGPU_CALLER, [=](Word##bits) { return value; });                \
  }                                                                            \
  MGPU_HOOK Word##bits __tsan_atomic##bits##_compare_exchange_val(             \
      Word##bits* at, Word##bits expected, Word##bits desired, int, int) {     \
    return Exchange(at, expected, desired, MGPU_CALLER);                       \
  }

MGPU_HOOKS_OF_SIZE(1, 8)
MGPU_HOOKS_OF_SIZE(2, 16)
MGPU_HOOKS_OF_SIZE(4, 32)
MGPU_HOOKS_OF_SIZE(8, 64)
MGPU_HOOKS_OF_SIZE(16, 128)

MGPU_HOOK void __tsan_atomic_thread_fence(int /*order*/) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// Being called is enough to keep the compiler from moving accesses past it.
MGPU_HOOK void __tsan_atomic_signal_fence(int /*order*/) {}

MGPU_HOOK void __tsan_read_range(const void* at, size_t bytes) {
  Read(at, bytes, MGPU_CALLER);
}

MGPU_HOOK void __tsan_write_range(const void* at, size_t bytes) {
  Write(at, bytes, MGPU_CALLER);
}

MGPU_HOOK void __tsan_vptr_read(void** at) {
  Read(at, sizeof(*at), MGPU_CALLER);
}

MGPU_HOOK void __tsan_vptr_update(void** at, void* /*table*/) {
  Write(at, sizeof(*at), MGPU_CALLER);
}

MGPU_HOOK void* __tsan_memcpy(void* to, const void* from, size_t bytes) {
  return Memmove(to, from, bytes, MGPU_CALLER);
}

MGPU_HOOK void* __tsan_memmove(void* to, const void* from, size_t bytes) {
  return Memmove(to, from, bytes, MGPU_CALLER);
}

MGPU_HOOK void* __tsan_memset(void* to, int value, size_t bytes) {
  return Memset(to, value, bytes, MGPU_CALLER);
}

MGPU_HOOK void __tsan_func_entry(void* /*its_caller*/) {
  NoteInstrumented(MGPU_CALLER);
}

// A program's own annotations.
MGPU_HOOK void __tsan_acquire(void* at) { Acquire(at); }
MGPU_HOOK void __tsan_release(void* at) { Release(at); }

// These serve only to find races between the host's own accesses.
MGPU_HOOK void __tsan_init() {}
MGPU_HOOK void __tsan_func_exit() {}
MGPU_HOOK void __tsan_ignore_thread_begin() {}
MGPU_HOOK void __tsan_ignore_thread_end() {}

}  // namespace mgpu::hooks
