// The host's calls that make and release buffers.

#include <memory>
#include <optional>
#include <string>

#include "runtime/call.h"
#include "sim/device/device.h"
#include "sim/memory/memory.h"
#include "sim/stream/work.h"

namespace mgpu::sim {
namespace {

using Outcome = Lookup::Outcome;

uint64_t AddressOf(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// Refuses to `verb` a pointer that is not the start of a live buffer of the
// right kind. `maker` is the call that it should have come from.
Failure Refuse(const char* verb, const void* pointer, const Lookup& lookup,
               const char* maker) {
  const Buffer* buffer = lookup.buffer.get();
  if (lookup.outcome == Outcome::kHit) {
    return Fail(Kind::kInvalidArgument, "cannot {} byte {} of {}", verb,
                AddressOf(pointer) - buffer->address(), buffer->Describe())
        .WithOrigin(buffer->origin())
        .WithAdvice(Format("It takes the very pointer of {}.", maker));
  }
  if (buffer != nullptr && lookup.outcome != Outcome::kNearMiss) {
    return Fail(Kind::kInvalidArgument, "cannot {} {}, which is gone", verb,
                buffer->Describe())
        .WithOrigin(buffer->origin())
        .WithNote({lookup.outcome == Outcome::kFreed ? "already freed"
                                                     : "already unregistered",
                   buffer->freed_by()});
  }
  return Fail(Kind::kInvalidArgument,
              "cannot {} {}: it is not from {}, or was released long ago", verb,
              pointer, maker);
}

// The live buffer that starts at `address`: a registered or an allocated one.
Result<Buffer*> FindReleasable(const Memory& memory, void* address,
                               bool registered) {
  const Lookup lookup = memory.Find(AddressOf(address), 1);
  Buffer* buffer = lookup.buffer.get();
  if (lookup.outcome == Outcome::kHit &&
      buffer->address() == AddressOf(address) &&
      (registered ? buffer->kind() == BufferKind::kRegistered
                  : buffer->kind() == BufferKind::kDevice ||
                        buffer->kind() == BufferKind::kHostShared)) {
    return buffer;
  }
  return registered
             ? Refuse("unregister", address, lookup, "mgpuMemHostRegister")
             : Refuse("free", address, lookup, "mgpuMemAlloc");
}

// The place of a free in its stream. It does nothing, but checkers see it.
class FreeWork final : public Work {
 public:
  FreeWork(Memory& memory, Buffer& buffer) : view_(memory) {
    operation = {.name = "free",
                 .accesses = {{StridedAccess::Mode::kFree,
                               {&buffer, buffer.address(), buffer.size()}}}};
  }
  Progress Run() override { return Progress::kFinished; }

 private:
  const MemoryView view_;  // Keeps the buffer.
};

bool IsGivenToQueuedKernel(const Scheduler& scheduler, uint64_t address,
                           uint64_t size) {
  for (const std::shared_ptr<Stream>& stream : scheduler.busy()) {
    for (const Slot* slot = stream->Mark().Pending(); slot != nullptr;
         slot = stream->At(slot->index - 1)) {
      if (slot->work != nullptr &&
          PointsInto(slot->work->operation.arguments, address, size)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Result<void*> Device::Allocate(uint64_t bytes, bool host_shared, int ordinal) {
  const BufferKind kind =
      host_shared ? BufferKind::kHostShared : BufferKind::kDevice;
  MGPU_ASSIGN_OR_RETURN(
      Buffer* const buffer,
      memory_.Allocate({kind, bytes, ordinal, CurrentCall()}));
  engine_.observer().OnAllocated(*buffer);
  return reinterpret_cast<void*>(buffer->address());
}

Status Device::Free(void* address, Stream& stream) {
  MGPU_ASSIGN_OR_RETURN(Buffer * buffer,
                        FindReleasable(memory_, address, /*registered=*/false));
  if (!rules_.release_waits) {
    streams_.QueueOnly(stream, std::make_unique<FreeWork>(memory_, *buffer));
    Release(*buffer);
    engine_.Advance();
    return {};
  }
  // Rule M1 holds for a stream of another device too.
  streams_.SynchronizeDevice(stream.device() == buffer->device()
                                 ? std::optional(buffer->device())
                                 : std::nullopt);
  // Another thread may have freed it meanwhile.
  MGPU_ASSIGN_OR_RETURN(buffer,
                        FindReleasable(memory_, address, /*registered=*/false));
  Release(*buffer);
  return {};
}

Status Device::Register(void* address, uint64_t bytes, int ordinal) {
  if (bytes == 0) {
    return Fail(Kind::kInvalidArgument, "cannot register 0 bytes at {}",
                address);
  }
  // `Memory` has the better words for its own addresses.
  const Lookup lookup = memory_.Find(AddressOf(address), 1);
  if (lookup.outcome != Outcome::kHit ||
      lookup.buffer->kind() == BufferKind::kRegistered) {
    if (const Status usable = CheckHostRange(address, bytes, true); !usable) {
      return Fail(Kind::kInvalidArgument,
                  "cannot register {} bytes at {}: they are not all host "
                  "memory that the program may write",
                  bytes, address);
    }
  }
  // A kernel that was launched too early must not pass by running late.
  if (IsGivenToQueuedKernel(engine_.scheduler(), AddressOf(address), bytes)) {
    engine_.RunQueuedWork();
  }
  MGPU_ASSIGN_OR_RETURN(
      Buffer* const buffer,
      memory_.Register(address, bytes, ordinal, CurrentCall()));
  engine_.observer().OnAllocated(*buffer);
  return {};
}

Status Device::Unregister(void* address) {
  MGPU_RETURN_IF_ERROR(FindReleasable(memory_, address, /*registered=*/true));
  if (rules_.release_waits) {
    streams_.SynchronizeDevice(std::nullopt);
  } else {
    // This orders nothing. But the program is about to free the memory, and
    // work that it forgot to wait for must not then write to its heap.
    engine_.RunQueuedWork();
  }
  MGPU_ASSIGN_OR_RETURN(Buffer* const buffer,
                        FindReleasable(memory_, address, /*registered=*/true));
  Release(*buffer);
  return {};
}

Result<void*> Device::DeviceAddress(void* registered) const {
  const Lookup lookup = memory_.Find(AddressOf(registered), 1);
  if (lookup.outcome == Outcome::kHit && lookup.buffer->host_visible()) {
    return registered;
  }
  return Fail(Kind::kInvalidArgument,
              "{} has no device address, since it is not registered",
              registered);
}

void Device::Release(Buffer& buffer) {
  engine_.observer().OnFreed(buffer);
  memory_.Free(buffer, CurrentCall());
}

}  // namespace mgpu::sim
