#include "tools/shims/hooks/synchronization.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "mgpu/extensions.h"

namespace mgpu::hooks {
namespace {

using Names = std::span<const std::string_view>;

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

bool StartsWithAny(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return name.starts_with(prefix);
  });
}

uintptr_t EndOf(const dl_phdr_info& object) {
  uintptr_t end = 0;
  for (const auto& header : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    end = std::max(end, header.p_vaddr + header.p_memsz);
  }
  return object.dlpi_addr + end;
}

// Whether `object` uses a symbol from elsewhere with one of these prefixes.
bool Imports(const dl_phdr_info& object, Names prefixes) {
  std::array<uintptr_t, DT_NUM> tags = {};
  for (const auto& header : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (header.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(
             object.dlpi_addr + header.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
    }
  }
  // The loader relocates these addresses unless they are read-only.
  const auto at = [&](int tag) {
    return tags[tag] + (tags[tag] < object.dlpi_addr ? object.dlpi_addr : 0);
  };
  const auto* const symbols = reinterpret_cast<const ElfW(Sym)*>(at(DT_SYMTAB));
  const auto* const names = reinterpret_cast<const char*>(at(DT_STRTAB));
  const auto any_in = [&](int table, int bytes) {
    return std::ranges::any_of(
        std::span(reinterpret_cast<const ElfW(Rela)*>(at(table)),
                  tags[bytes] / sizeof(ElfW(Rela))),
        [&](const auto& relocation) {
          const auto& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
          return symbol.st_shndx == SHN_UNDEF &&
                 StartsWithAny(names + symbol.st_name, prefixes);
        });
  };
  return any_in(DT_JMPREL, DT_PLTRELSZ) || any_in(DT_RELA, DT_RELASZ);
}

int HidesThreads(dl_phdr_info* object, size_t /*size*/, void* /*unused*/) {
  std::string_view name = object->dlpi_name;
  name.remove_prefix(name.rfind('/') + 1);
  if (name.starts_with("libmgpu.so")) {
    mgpu_begin = object->dlpi_addr;
    mgpu_end = EndOf(*object);
  }
  if (StartsWithAny(name, kKnownLibraries)) return 0;
  return !Imports(*object, kThreadPass) || Imports(*object, kUnseenWaits);
}

int ShowsTasks(dl_phdr_info* object, size_t /*size*/, void* code) {
  const auto address = reinterpret_cast<uintptr_t>(code);
  return object->dlpi_addr <= address && address < EndOf(*object) &&
         Imports(*object, kMgpuPass) && !Imports(*object, kUnseenWaits) &&
         !Imports(*object, kThreadFunctions);
}

bool Follow(bool is_seen) {
  if (!is_seen) {
    if (state.exchange(State::kBlind) == State::kFollowing) {
      mgpuNoteHostSync(MGPU_HOST_UNFOLLOW, nullptr);
    }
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
  return Follow(state != State::kBlind &&
                dl_iterate_phdr(HidesThreads, nullptr) == 0 && mgpu_end != 0);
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
