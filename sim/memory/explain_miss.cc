#include <string>
#include <utility>

#include "runtime/result.h"
#include "sim/memory/memory.h"
#include "support/format.h"
#include "support/probed_memory.h"

namespace mgpu::sim {
namespace {

// Addresses this low come from a null pointer and an index.
constexpr uint64_t kNullPageBytes = 64 << 10;

std::string DescribeBytes(const Buffer& buffer, uint64_t address,
                          uint64_t size) {
  const auto first = static_cast<int64_t>(address - buffer.address());
  // A size from the user may be so large that the end wraps.
  if (size > uint64_t{1} << 62) {
    return Format("{} bytes from byte {} of {}", size, first,
                  buffer.Describe());
  }
  return Format("bytes [{}, {}) of {}", first,
                first + static_cast<int64_t>(size), buffer.Describe());
}

void ExplainFreed(const Buffer* buffer, uint64_t address, uint64_t size,
                  Finding& finding) {
  finding.kind = Kind::kUseAfterFree;
  finding.advice = "Free the buffer only after queuing its last use.";
  if (buffer == nullptr) {
    finding.subject = Format("at {:#x}, in a buffer freed long ago", address);
    return;
  }
  finding.subject = "of " + DescribeBytes(*buffer, address, size);
  finding.notes.push_back({"freed earlier", buffer->freed_by()});
}

void ExplainHost(const Buffer* former, uint64_t address, Finding& finding) {
  finding.kind = Kind::kHostMemoryAccess;
  finding.subject =
      Format("at {:#x}, in host memory that is not registered", address);
  finding.advice =
      "Register it first (gpu.host_register), or copy it to memory from "
      "gpu.alloc.";
  if (former != nullptr) {
    finding.notes.push_back(
        {Format("{} until it was unregistered", former->Describe()),
         former->freed_by()});
    finding.advice = "Unregister it only after queuing its last use.";
  }
}

void ExplainWild(uint64_t address, Finding& finding) {
  finding.kind = Kind::kOutOfBounds;
  finding.subject =
      Format("at {:#x}, {}", address,
             address < kNullPageBytes ? "through a null pointer"
                                      : "a wild address that is in no buffer");
  finding.advice = "Check the pointer, and the index that is added to it.";
}

}  // namespace

Finding ExplainMiss(const Lookup& lookup, uint64_t address, uint64_t size,
                    std::optional<Note> access) {
  const Buffer* buffer = lookup.buffer.get();
  Finding finding;
  if (access) finding.notes.push_back(*std::move(access));
  if (buffer != nullptr) finding.origin = buffer->origin();
  if (lookup.outcome == Lookup::Outcome::kFreed) {
    ExplainFreed(buffer, address, size, finding);
  } else if (lookup.outcome == Lookup::Outcome::kUnregistered) {
    finding.origin = {};
    ExplainHost(buffer, address, finding);
  } else if (buffer != nullptr) {
    finding.kind = Kind::kOutOfBounds;
    finding.subject =
        Format("on {}, which has {} bytes",
               DescribeBytes(*buffer, address, size), buffer->size());
    finding.advice = "Check the index, or the size, against the buffer's.";
  } else if (lookup.outcome == Lookup::Outcome::kHost &&
             !ProbedMemory(reinterpret_cast<void*>(address))
                  .Prefix(1)
                  .empty()) {
    ExplainHost(nullptr, address, finding);
  } else {
    ExplainWild(address, finding);
  }
  finding.identity = WithoutNumbers(finding.subject);
  return finding;
}

Finding MemoryView::Explain(const Lookup& lookup, uint64_t address,
                            uint64_t size, Note access) const {
  const auto is_given = [this](const Buffer* buffer) {
    return buffer != nullptr &&
           PointsInto(arguments_, buffer->address(), buffer->size());
  };
  for (const uint64_t element_bytes : {1, 2, 4, 8, 16}) {
    const uint64_t meant = address + (element_bytes << 32);
    const Lookup unwrapped = Find(meant, size);
    const Buffer* buffer = unwrapped.buffer.get();
    if (is_given(lookup.buffer.get()) ||
        unwrapped.outcome != Lookup::Outcome::kHit || !is_given(buffer) ||
        meant - buffer->address() < element_bytes << 31) {
      continue;
    }
    return {.kind = Kind::kOutOfBounds,
            .subject =
                Format("on {}, which has {} bytes",
                       DescribeBytes(*buffer, address, size), buffer->size()),
            .origin = buffer->origin(),
            .notes = {std::move(access)},
            .advice = Format("A 32-bit offset seems to have wrapped: without "
                             "the overflow, it would reach byte {}. Compute "
                             "the offset in 64 bits.",
                             meant - buffer->address())};
  }
  return ExplainMiss(lookup, address, size, std::move(access));
}

}  // namespace mgpu::sim
