// Copies and fills: their arguments checked, and their work.

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/device/device.h"
#include "sim/memory/memory.h"
#include "sim/stream/work.h"
#include "support/format.h"
#include "support/probe.h"

namespace mgpu::sim {
namespace {

Status CheckOwner(const MemoryRange& range, bool is_write) {
  if (!range.on_host()) return {};
  return CheckHostRange(range.bytes(), range.size, is_write);
}

Result<MemoryRange> Resolve(const Memory& memory, const void* pointer,
                            uint64_t size, bool is_write) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const Lookup lookup = memory.Find(address, size);
  MemoryRange range{nullptr, address, size};
  const bool beside_registered =
      lookup.outcome == Lookup::Outcome::kNearMiss &&
      lookup.buffer->kind() == BufferKind::kRegistered &&
      !lookup.buffer->Contains(address, 1);
  if (lookup.outcome == Lookup::Outcome::kHit) {
    range.buffer = lookup.buffer.get();
  } else if (lookup.outcome != Lookup::Outcome::kHost &&
             lookup.outcome != Lookup::Outcome::kUnregistered &&
             !beside_registered) {
    return Failure(ExplainMiss(lookup, address, size, std::nullopt));
  }
  MGPU_RETURN_IF_ERROR(CheckOwner(range, is_write));
  return range;
}

using Mode = StridedAccess::Mode;

// A copy or a fill of one row, which takes one quantum.
class Transfer : public Work {
 public:
  Transfer(Engine& engine) : engine_(engine), view_(engine.memory()) {}

  void OutliveCall() override { late_ = true; }

 protected:
  const MemoryRange& destination() const {
    return operation.accesses.back().first_row;
  }

  // Whether the program still has the memory that it had during the call.
  bool IsStillThere(const MemoryRange& range, bool is_write) const {
    if (!late_) return true;
    if (range.buffer == nullptr && engine_.exiting()) return false;
    if (CheckOwner(range, is_write)) return true;
    engine_.findings().Report(
        {.kind = Kind::kUseAfterFree,
         .subject = Format("of the host memory at {:#x}, which was freed "
                           "before the queued {} ran",
                           range.address, operation.name),
         .notes = {{.text = Format("{} by {}", is_write ? "written" : "read",
                                   operation.Describe()),
                    .call = operation.call,
                    .actor = {.stream = operation.stream}}},
         .advice = "Wait for the stream before freeing the memory."});
    return false;
  }

 private:
  const Engine& engine_;
  const MemoryView view_;  // Keeps the buffers.
  bool late_ = false;
};

class CopyWork final : public Transfer {
 public:
  CopyWork(Engine& engine, bool is_staged)
      : Transfer(engine), is_staged_(is_staged) {}

  // A copy that runs during its call needs no staging buffer.
  void OutliveCall() override {
    Transfer::OutliveCall();
    if (!is_staged_) return;
    staging_.assign(source().bytes(), source().bytes() + source().size);
  }

  Progress Run() override {
    if ((!staging_.empty() || IsStillThere(source(), false)) &&
        IsStillThere(destination(), true)) {
      std::memmove(destination().bytes(),
                   staging_.empty() ? source().bytes() : staging_.data(),
                   destination().size);
    }
    return Progress::kFinished;
  }

 private:
  const MemoryRange& source() const {
    return operation.accesses.front().first_row;
  }

  const bool is_staged_;  // Its source is read during the call.
  std::vector<std::byte> staging_;
};

class FillWork final : public Transfer {
 public:
  FillWork(Engine& engine, uint32_t value, size_t element_bytes)
      : Transfer(engine), value_(value), element_bytes_(element_bytes) {}

  Progress Run() override {
    if (!IsStillThere(destination(), true)) return Progress::kFinished;
    // Doubles the filled part, up to a size that stays in the cache.
    constexpr uint64_t kMaxStep = 16 << 10;
    std::byte* bytes = destination().bytes();
    const uint64_t size = destination().size;
    std::memcpy(bytes, &value_, element_bytes_);
    for (uint64_t done = element_bytes_; done < size;) {
      const uint64_t step = std::min({done, size - done, kMaxStep});
      std::memcpy(bytes + done, bytes, step);
      done += step;
    }
    return Progress::kFinished;
  }

 private:
  const uint32_t value_;
  const size_t element_bytes_;
};

std::string_view Direction(const MemoryRange& from, const MemoryRange& to) {
  if (from.on_host()) return to.on_host() ? "on the host" : "to the device";
  return to.on_host() ? "to the host" : "on the device";
}

}  // namespace

Status Device::Copy(void* to, const void* from, size_t bytes, Stream& stream) {
  if (bytes == 0) return {};
  MGPU_ASSIGN_OR_RETURN(const MemoryRange written,
                        Resolve(memory_, to, bytes, true));
  MGPU_ASSIGN_OR_RETURN(const MemoryRange read,
                        Resolve(memory_, from, bytes, false));
  const bool from_pageable = read.buffer == nullptr;
  const bool to_pageable = written.buffer == nullptr;
  const bool host_waits =
      rules_.copy_to_pageable_waits &&
      (to_pageable || (read.on_host() && written.on_host()));
  const bool is_staged =
      from_pageable && !host_waits && rules_.stages_pageable_source;
  auto copy = std::make_unique<CopyWork>(engine_, is_staged);
  copy->operation = {
      .name = "copy",
      .detail = Direction(read, written),
      .accesses = {
          {.mode = Mode::kCopyFrom,
           .first_row = read,
           .ends_with_call = is_staged || (from_pageable && host_waits)},
          {.mode = Mode::kWrite,
           .first_row = written,
           .ends_with_call = to_pageable && host_waits}}};
  if (host_waits) {
    streams_.QueueOnly(stream, std::move(copy));
    streams_.Synchronize(stream);
  } else {
    streams_.Queue(stream, std::move(copy));
  }
  return {};
}

Status Device::Fill(void* to, uint32_t value, size_t element_bytes,
                    size_t count, Stream& stream) {
  if (count == 0) return {};
  MGPU_ASSIGN_OR_RETURN(const MemoryRange written,
                        Resolve(memory_, to, element_bytes * count, true));
  if (written.buffer == nullptr) {
    return Fail(Kind::kInvalidArgument,
                "cannot fill the host memory at {}, which is not registered",
                to)
        .WithAdvice(
            "Register it first (gpu.host_register), or fill it on the host.");
  }
  if (written.address % element_bytes != 0) {
    return Fail(Kind::kMisaligned,
                "a fill of {}-byte elements starts at byte {} of {}, an "
                "address that is no multiple of {}",
                element_bytes, written.address - written.buffer->address(),
                written.buffer->Describe(), element_bytes);
  }
  auto fill = std::make_unique<FillWork>(engine_, value, element_bytes);
  fill->operation = {.name = "fill", .accesses = {{Mode::kWrite, written}}};
  streams_.Queue(stream, std::move(fill));
  return {};
}

Status CheckHostRange(const void* address, uint64_t bytes, bool is_write) {
  const uint64_t usable = is_write
                              ? WritableBytes(const_cast<void*>(address), bytes)
                              : ReadableBytes(address, bytes);
  if (usable == bytes) return {};
  const char* const verb = is_write ? "write" : "read";
  if (usable == 0) {
    return Fail(Kind::kInvalidArgument,
                "{} is neither in a buffer nor in host memory that the program "
                "may {}",
                address, verb);
  }
  return Fail(Kind::kOutOfBounds,
              "of {} bytes of host memory at {}: the program may {} only the "
              "first {}",
              bytes, address, verb, usable);
}

}  // namespace mgpu::sim
