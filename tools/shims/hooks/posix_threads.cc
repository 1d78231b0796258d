// The functions of POSIX and of the C++ ABI by which threads start, end and
// wait for each other. They are replaced for the whole process, and so serve
// `std::thread`, `std::mutex` and the rest. Their arguments are only passed on,
// so each is declared here as a word.

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "tools/shims/hooks/hooks.h"
#include "tools/shims/hooks/synchronization.h"

namespace mgpu::hooks {
namespace {

using Function = int (*)(void*, void*, void*, void*);

// A `static` with an initializer would call one of the hooks below.
Function Find(std::atomic<void*>& known, const char* name) {
  if (known == nullptr) {
    // By name alone, glibc before 2.36 gives the oldest condition variables.
    // A look-up that fails would allocate, and an allocator may take locks.
    const std::string_view text = name;
    void* const versioned =
        text.starts_with("pthread_cond_") && !text.ends_with("clockwait")
            ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
            : nullptr;
    known = versioned != nullptr ? versioned : Hidden(name);
  }
  return reinterpret_cast<Function>(known.load());
}

struct Start {
  void* (*routine)(void*);
  void* argument;
};

// Destructors of other keys may still make calls, so this one asks to be run
// again in each round.
pthread_key_t EndKey() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    if (pthread_key_create(&made, [](void* thread) {
          Release(thread);
          pthread_setspecific(EndKey(), thread);
        }) != 0) {
      mgpuNoteHostSync(MGPU_HOST_UNFOLLOW, nullptr);
      return ~0U;
    }
    return made;
  }();
  return key;
}

void* RunThread(void* allocated) {
  Acquire(allocated);
  const Start start = *static_cast<Start*>(allocated);
  std::free(allocated);
  pthread_setspecific(EndKey(), reinterpret_cast<void*>(pthread_self()));
  return start.routine(start.argument);
}

// `pthread_once` gives its routine no argument.
struct Once {
  void* control;
  void (*routine)();
};
constinit thread_local Once pending_once = {};

void RunOnce() {
  const Once once = pending_once;
  once.routine();
  Release(once.control);
}

}  // namespace

// Defines the hook of `name`, whose arguments are `a` to `d`, and in which
// `hidden` is the real function.
#define MGPU_THREAD_HOOK(name)                                                 \
  static int Hook_##name(Function hidden, void* a, void* b, void* c, void* d); \
  MGPU_HOOK int Exported_##name(void*, void*, void*, void*) __asm__(#name);    \
  int Exported_##name(void* a, void* b, void* c, void* d) {                    \
    static constinit std::atomic<void*> known = nullptr;                       \
    const Function hidden = Find(known, #name);                                \
    return IsMgpu(MGPU_CALLER) ? hidden(a, b, c, d)                            \
                               : Hook_##name(hidden, a, b, c, d);              \
  }                                                                            \
  static int Hook_##name(Function hidden, void* a, void* b, void* c, void* d)

// Releases `before` and acquires `after`, unless null. A call that fails counts
// too, which only adds order.
#define MGPU_SYNC_HOOK(name, before, after)                   \
  MGPU_THREAD_HOOK(name) {                                    \
    if (const void* const object = (before)) Release(object); \
    const int result = hidden(a, b, c, d);                    \
    if (const void* const object = (after)) Acquire(object);  \
    return result;                                            \
  }
#define MGPU_ACQUIRES(name) MGPU_SYNC_HOOK(name, nullptr, a)
#define MGPU_RELEASES(name) MGPU_SYNC_HOOK(name, a, nullptr)

// Waits on the condition `a` with the mutex `b`.
#define MGPU_WAITS(name)                   \
  MGPU_THREAD_HOOK(name) {                 \
    Release(b);                            \
    const int result = hidden(a, b, c, d); \
    Acquire(a);                            \
    Acquire(b);                            \
    return result;                         \
  }

// clang-format off
MGPU_ACQUIRES(pthread_join)
MGPU_ACQUIRES(pthread_tryjoin_np)
MGPU_ACQUIRES(pthread_timedjoin_np)
MGPU_ACQUIRES(pthread_clockjoin_np)
MGPU_ACQUIRES(pthread_mutex_lock)
MGPU_ACQUIRES(pthread_mutex_trylock)
MGPU_ACQUIRES(pthread_mutex_timedlock)
MGPU_ACQUIRES(pthread_mutex_clocklock)
MGPU_ACQUIRES(pthread_rwlock_rdlock)
MGPU_ACQUIRES(pthread_rwlock_tryrdlock)
MGPU_ACQUIRES(pthread_rwlock_timedrdlock)
MGPU_ACQUIRES(pthread_rwlock_clockrdlock)
MGPU_ACQUIRES(pthread_rwlock_wrlock)
MGPU_ACQUIRES(pthread_rwlock_trywrlock)
MGPU_ACQUIRES(pthread_rwlock_timedwrlock)
MGPU_ACQUIRES(pthread_rwlock_clockwrlock)
MGPU_ACQUIRES(pthread_spin_lock)
MGPU_ACQUIRES(pthread_spin_trylock)
MGPU_ACQUIRES(sem_wait)
MGPU_ACQUIRES(sem_trywait)
MGPU_ACQUIRES(sem_timedwait)
MGPU_ACQUIRES(sem_clockwait)
MGPU_ACQUIRES(sem_getvalue)
MGPU_ACQUIRES(__cxa_guard_acquire)
MGPU_RELEASES(pthread_mutex_unlock)
MGPU_RELEASES(pthread_rwlock_unlock)
MGPU_RELEASES(pthread_spin_unlock)
MGPU_RELEASES(pthread_cond_signal)
MGPU_RELEASES(pthread_cond_broadcast)
MGPU_RELEASES(sem_post)
MGPU_RELEASES(__cxa_guard_release)
MGPU_RELEASES(__cxa_guard_abort)
MGPU_WAITS(pthread_cond_wait)
MGPU_WAITS(pthread_cond_timedwait)
MGPU_WAITS(pthread_cond_clockwait)
MGPU_SYNC_HOOK(pthread_barrier_wait, a, a)
// clang-format on

MGPU_THREAD_HOOK(pthread_once) {
  pending_once = {a, reinterpret_cast<void (*)()>(b)};
  const int result = hidden(a, reinterpret_cast<void*>(RunOnce), c, d);
  Acquire(a);
  return result;
}

MGPU_THREAD_HOOK(pthread_create) {
  if (!FollowThreads()) return hidden(a, b, c, d);
  auto* const start = static_cast<Start*>(std::malloc(sizeof(Start)));
  if (start == nullptr) return EAGAIN;
  *start = {reinterpret_cast<void* (*)(void*)>(c), d};
  Release(start);
  const int result = hidden(a, b, reinterpret_cast<void*>(RunThread), start);
  if (result != 0) std::free(start);
  return result;
}

}  // namespace mgpu::hooks
