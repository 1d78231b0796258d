#include "tools/shims/hooks/synchronization.h"

#include <link.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "mgpu/extensions.h"
#include "tools/shims/hooks/loaded_object.h"

namespace mgpu::hooks {
namespace {

// Libraries that synchronize their callers only through functions with hooks.
constexpr auto kKnownLibraries = std::to_array<std::string_view>(
    {"ld-linux", "libc.so", "libdl.so", "libgcc_s.so", "liblz4.so", "libm.so",
     "libmgpu", "libpthread.so", "librt.so", "libstdc++.so", "libxxhash.so",
     "libzstd.so", "linux-vdso.so"});

// How the names of their functions begin through which one thread can wait for
// another unseen: by a descriptor, a file, a signal, the kernel or code that is
// found as the program runs.
constexpr auto kUnseenWaits = std::to_array<std::string_view>(
    {"_ZNSt10filesystem",
     "_ZNSt13__future_base13_State_baseV211_Make_ready",
     "__read",
     "__recv",
     "access",
     "aio_",
     "call_once",
     "clone",
     "cnd_",
     "dlopen",
     "dlsym",
     "epoll_",
     "eventfd",
     "faccessat",
     "fcntl",
     "flock",
     "fstat",
     "inotify_",
     "lockf",
     "lstat",
     "mkfifo",
     "mq_",
     "msgrcv",
     "mtx_",
     "pause",
     "pipe",
     "poll",
     "ppoll",
     "pread",
     "pselect",
     "pthread_kill",
     "pthread_sigqueue",
     "read",
     "recv",
     "select",
     "semop",
     "semtimedop",
     "sigsuspend",
     "sigtimedwait",
     "sigwait",
     "socket",
     "stat",
     "swapcontext",
     "syscall",
     "thrd_",
     "timer_create",
     "wait"});

// The hooks of these are not in effect in a program that `mgpu run` loads.
constexpr auto kThreadFunctions = std::to_array<std::string_view>(
    {"__atomic_", "__kmpc_", "omp_", "pthread_", "sem_"});

constexpr std::array<std::string_view, 1> kThreadPass = {"__tsan_init"};
constexpr std::array<std::string_view, 1> kMgpuPass = {"__mgpu_"};

enum class State { kUndecided, kFollowing, kBlind };
constinit std::atomic<State> state = State::kUndecided;
constinit std::atomic<uintptr_t> mgpu_begin = 0;
constinit std::atomic<uintptr_t> mgpu_end = 0;

std::string_view NameOf(const dl_phdr_info& object) {
  const std::string_view path = object.dlpi_name;
  return path.substr(path.rfind('/') + 1);
}

// Also tells how many objects have been loaded so far.
int FindMgpu(dl_phdr_info* object, size_t /*size*/, void* loads) {
  *static_cast<uint64_t*>(loads) = object->dlpi_adds;
  if (!NameOf(*object).starts_with("libmgpu.so")) return 0;
  mgpu_begin = object->dlpi_addr;
  mgpu_end = EndOf(*object);
  return 1;
}

int HidesThreads(dl_phdr_info* object, size_t /*size*/, void* /*unused*/) {
  if (StartsWithAny(NameOf(*object), kKnownLibraries)) return 0;
  return !Imports(*object, kThreadPass) || Imports(*object, kUnseenWaits) ||
         MaySignalUnseen(*object);
}

int ShowsTasks(dl_phdr_info* object, size_t /*size*/, void* code) {
  const auto address = reinterpret_cast<uintptr_t>(code);
  return object->dlpi_addr <= address && address < EndOf(*object) &&
         Imports(*object, kMgpuPass) && !Imports(*object, kUnseenWaits) &&
         !Imports(*object, kThreadFunctions);
}

bool Follow(bool is_seen) {
  if (!is_seen) {
    state = State::kBlind;
    mgpuNoteHostSync(MGPU_HOST_UNFOLLOW, nullptr);
    return false;
  }
  State before = State::kUndecided;
  state.compare_exchange_strong(before, State::kFollowing);
  if (before == State::kBlind) return false;
  mgpuNoteHostSync(MGPU_HOST_FOLLOW, nullptr);
  return true;
}

}  // namespace

bool FollowThreads() {
  static constinit std::atomic<uint64_t> loads_read = 0;
  uint64_t loads = 0;
  if (state == State::kBlind || dl_iterate_phdr(FindMgpu, &loads) == 0) {
    state = State::kBlind;
    return false;
  }
  // The objects are read again only after another has been loaded.
  const bool is_seen =
      loads == loads_read || dl_iterate_phdr(HidesThreads, nullptr) == 0;
  if (is_seen) loads_read = loads;
  return Follow(is_seen);
}

bool FollowTasks(const void* code) {
  if (state != State::kUndecided) return state == State::kFollowing;
  const char* const promise = std::getenv("MGPU_INSTRUMENTED");
  return Follow(promise != nullptr && std::string_view(promise) == "1" &&
                dl_iterate_phdr(ShowsTasks, const_cast<void*>(code)) != 0);
}

void Release(const void* object) {
  if (state == State::kFollowing) mgpuNoteHostSync(MGPU_HOST_RELEASE, object);
}

void Acquire(const void* object) {
  if (state == State::kFollowing) mgpuNoteHostSync(MGPU_HOST_ACQUIRE, object);
}

bool IsMgpu(const void* code) {
  const auto address = reinterpret_cast<uintptr_t>(code);
  return mgpu_begin <= address && address < mgpu_end;
}

}  // namespace mgpu::hooks
