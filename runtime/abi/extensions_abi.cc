// The functions of mgpu/extensions.h.

#include <string>

#include "mgpu/extensions.h"
#include "runtime/abi/runtime.h"
#include "runtime/backend_factory.h"
#include "runtime/call.h"
#include "runtime/report/boundary.h"
#include "runtime/thread_clock.h"

using mgpu::AtBoundary;
using mgpu::Runtime;

[[gnu::noinline]] void mgpuOnFinding(const char* kind, const char* message) {
  // Keeps the call, and its arguments, from being optimized away.
  asm volatile("" : : "r"(kind), "r"(message) : "memory");
}

void mgpuCheckHostAccess(const void* address, size_t bytes, bool is_write,
                         const void* return_address) {
  mgpu::Backend* backend = Runtime::backend_if_made();
  if (backend == nullptr) return;
  if (return_address == nullptr) return_address = __builtin_return_address(0);
  AtBoundary(__func__, [&] {
    backend->CheckHostAccess({reinterpret_cast<uintptr_t>(address), bytes,
                              is_write, return_address});
  });
}

void mgpuNoteHostSync(MgpuHostSync what, const void* object) {
  // What a call does with threads and locks is mgpu's own affair.
  if (what != MGPU_HOST_UNFOLLOW && mgpu::CallScope::ThreadIsInCall()) return;
  switch (what) {
    case MGPU_HOST_FOLLOW:
      return mgpu::FollowHostThreads();
    case MGPU_HOST_RELEASE:
      return mgpu::HostRelease(object);
    case MGPU_HOST_ACQUIRE:
      return mgpu::HostAcquire(object);
    case MGPU_HOST_SWITCH:
      mgpu::ThisThreadsClock() = {};
      return;
    case MGPU_HOST_UNFOLLOW:
      break;
  }
  mgpu::UnfollowHostThreads();
}

const char* mgpuBackendName() {
  return AtBoundary(__func__, [] { return Runtime::Get().backend().Name(); });
}

const char* mgpuDescribeBackends() {
  return AtBoundary(__func__, [] {
    thread_local std::string text;
    Runtime& runtime = Runtime::Get();
    text = mgpu::DescribeBackends({runtime.options(), runtime.reporter()});
    return text.c_str();
  });
}
