// The functions of mgpu/extensions.h.

#include <string>

#include "mgpu/extensions.h"
#include "runtime/abi/runtime.h"
#include "runtime/backend_factory.h"
#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/report/boundary.h"
#include "runtime/thread_clock.h"
#include "support/format.h"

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
  if (bytes <= sizeof(uint64_t) && !mgpu::CallScope::ThreadIsInCall()) {
    mgpu::NoteHostAccess(address, is_write);
  }
}

void mgpuCheckHostIndex(int64_t index, int64_t size, int64_t dimension) {
  if (0 <= index && index < size) return;
  const mgpu::Call place{.return_address = __builtin_return_address(0)};
  AtBoundary(__func__, [&] {
    Runtime::Get().reporter().Report(
        {.kind = mgpu::Kind::kOutOfBounds,
         .subject = mgpu::Format("on index {} in dimension {} of a memref, "
                                 "whose size there is {}",
                                 index, dimension, size),
         .notes = {{"accessed by the host", place}},
         .advice =
             "Check each index against its own dimension. One that is "
             "past it may reach another row, or memory outside the view."});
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
      return mgpu::SwitchHostTask();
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
