#include "sim/machine/window_search.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/memory/memory.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

using enum AddressSpace;

constexpr uint8_t Spaces(std::initializer_list<AddressSpace> spaces) {
  uint8_t bits = 1 << static_cast<int>(kGeneric);
  for (AddressSpace space : spaces) bits |= 1 << static_cast<int>(space);
  return bits;
}

// An index that runs below 0, or past 32 bits, still counts as in its window.
bool IsNear(uint64_t address, uint64_t window) {
  return address - window + (kWindowBytes << 8) < (kWindowBytes << 9);
}

std::string_view Deed(const Attempt& attempt) {
  constexpr std::string_view kDeeds[] = {"read", "written",
                                         "updated atomically"};
  return kDeeds[static_cast<int>(attempt.request.site->kind)];
}

void Fail(const Attempt& attempt, Kind kind, std::string subject,
          std::string advice) {
  attempt.block.FailOn(attempt.op, attempt.lane, kind, std::move(subject),
                       std::move(advice), Deed(attempt));
}

// The region that holds `address`, or else the nearest; null if there are none.
const Region* Nearest(std::span<const Region> regions, int64_t address) {
  if (regions.empty()) return nullptr;
  const auto after =
      std::ranges::upper_bound(regions, address, {}, [](const Region& region) {
        return static_cast<int64_t>(region.address);
      });
  if (after == regions.begin()) return &*after;
  const Region& before = *(after - 1);
  const int64_t past =
      address - static_cast<int64_t>(before.address + before.size);
  return after == regions.end() ||
                 past < static_cast<int64_t>(after->address) - address
             ? &before
             : &*after;
}

// A window, or the nearest thing to one, with its name in messages.
struct Candidate {
  Window window;
  std::string_view what;
  std::string_view name;  // Of a variable.

  void Cover(uint64_t space_window, const Region& region) {
    window.begin = space_window + region.address;
    window.size = region.size;
    name = region.name;
  }
  std::string Describe() const {
    return name.empty() ? std::string(what)
                        : Format("{} variable {}", what, Quote(name));
  }
};

std::optional<Candidate> SharedCandidate(const Attempt& attempt) {
  const Block& block = attempt.block;
  const LaunchContext& launch = block.launch();
  const uint64_t tag = (attempt.address - kSharedWindow) >> kSharedRankShift;
  const bool tagged = tag != 0 && tag <= block.cluster().size();
  const uint32_t rank = tagged ? tag - 1 : block.info().rank;
  Block& owner = *block.cluster()[rank];
  if (owner.flow().live().empty()) {
    Fail(attempt, Kind::kUseAfterFree,
         Format("of the shared memory of the cluster's block {}, which has "
                "exited",
                rank),
         "Put a cluster barrier between this access and that block's exit.");
    return std::nullopt;
  }

  const uint64_t origin =
      kSharedWindow + (tagged ? tag << kSharedRankShift : 0);
  const uint8_t spaces = &owner == &block ? Spaces({kShared, kClusterShared})
                                          : Spaces({kClusterShared});
  Candidate candidate{.window = {.origin = origin,
                                 .memory = owner.memory().shared(),
                                 .rank = rank,
                                 .kind = Window::Kind::kShared,
                                 .loads = spaces,
                                 .stores = spaces},
                      .what = "shared"};
  const auto offset = static_cast<int64_t>(attempt.address - origin);
  const Region* variable = Nearest(launch.code->shared, offset);
  const Region both[] = {variable != nullptr ? *variable : Region(),
                         {.address = launch.info.kernel->dynamic_shared_address,
                          .size = launch.dynamic_shared_bytes}};
  if (variable == nullptr ||
      (Nearest(both, offset) == &both[1] &&
       (launch.code->uses_dynamic_shared || both[1].size != 0))) {
    candidate.what = "dynamic shared memory";
    candidate.Cover(origin, both[1]);
  } else {
    candidate.Cover(origin, *variable);
  }
  return candidate;
}

Candidate LocalCandidate(const Attempt& attempt) {
  const LaunchContext& launch = attempt.block.launch();
  const auto offset = static_cast<int64_t>(attempt.address - kLocalWindow);
  if (offset >= static_cast<int64_t>(kKernelParamAddress - kStackAddress / 2)) {
    const uint64_t begin = kLocalWindow + kKernelParamAddress;
    return {
        .window = {.begin = begin,
                   .size = launch.arguments.size(),
                   .origin = begin,
                   .memory = const_cast<std::byte*>(launch.arguments.data()),
                   .kind = Window::Kind::kReadOnly,
                   .loads = Spaces({kParam, kLocal})},
        .what = "the kernel's parameter list"};
  }
  constexpr uint8_t kSpaces = Spaces({kLocal, kParam});
  Candidate candidate{.window = {.loads = kSpaces, .stores = kSpaces}};
  Window& window = candidate.window;
  const Region* variable = Nearest(launch.code->local, offset);
  if (variable == nullptr ||
      offset >= static_cast<int64_t>(kStackAddress / 2)) {
    candidate.what = "the thread's stack";
    window.kind = Window::Kind::kStack;
    window.begin = kLocalWindow + kStackAddress;
    window.size = attempt.block.memory().stack_top(attempt.lane);
    window.origin = window.begin - launch.code->frame_bytes;
  } else {
    candidate.what = "local";
    candidate.Cover(kLocalWindow, *variable);
    window.kind = Window::Kind::kFrame;
    window.origin = window.begin - variable->storage;
  }
  return candidate;
}

Candidate ConstantCandidate(const Attempt& attempt) {
  const LaunchContext& launch = attempt.block.launch();
  Candidate candidate{.window = {.begin = kConstWindow,
                                 .origin = kConstWindow,
                                 .memory = const_cast<std::byte*>(
                                     launch.module->constant_memory.data()),
                                 .kind = Window::Kind::kReadOnly,
                                 .loads = Spaces({kConst})},
                      .what = "constant memory"};
  if (const Region* variable =
          Nearest(launch.module->constants,
                  static_cast<int64_t>(attempt.address - kConstWindow))) {
    candidate.what = "constant";
    candidate.Cover(kConstWindow, *variable);
  }
  return candidate;
}

std::optional<Candidate> BufferCandidate(const Attempt& attempt) {
  const Lookup lookup = attempt.block.launch().memory->Find(
      attempt.address, attempt.request.size);
  if (lookup.outcome != Lookup::Outcome::kHit) {
    attempt.block.Fail(attempt.block.launch().memory->Explain(
        lookup, attempt.address, attempt.request.size,
        attempt.block.Describe(attempt.op, attempt.lane, Deed(attempt))));
    return std::nullopt;
  }
  const Buffer& buffer = *lookup.buffer;
  return Candidate{.window = {.begin = buffer.address(),
                              .size = buffer.size(),
                              .origin = buffer.address(),
                              .memory = buffer.bytes(),
                              .buffer = &buffer,
                              .loads = Spaces({kGlobal}),
                              .stores = Spaces({kGlobal})}};
}

std::optional<Candidate> FindCandidate(const Attempt& attempt) {
  const uint64_t window = WindowOf(attempt.request.space);
  const auto is_in = [&](uint64_t other) {
    return window == other || (window == 0 && IsNear(attempt.address, other));
  };
  if (is_in(kSharedWindow)) return SharedCandidate(attempt);
  if (is_in(kLocalWindow)) return LocalCandidate(attempt);
  if (is_in(kConstWindow)) return ConstantCandidate(attempt);
  return BufferCandidate(attempt);
}

std::string DescribeBytes(const Attempt& attempt, const Candidate& candidate) {
  const uint64_t first = attempt.address - candidate.window.begin;
  const Buffer* buffer = candidate.window.buffer;
  return Format("on bytes [{}, {}) of {}", static_cast<int64_t>(first),
                static_cast<int64_t>(first + attempt.request.size),
                buffer != nullptr ? buffer->Describe() : candidate.Describe());
}

}  // namespace

std::optional<Window> SearchWindow(const Attempt& attempt) {
  const std::optional<Candidate> candidate = FindCandidate(attempt);
  if (!candidate) return std::nullopt;
  const Window& window = candidate->window;
  const Request& request = attempt.request;
  if (!window.Contains(attempt.address, request.size)) {
    Fail(attempt, Kind::kOutOfBounds,
         Format("{}, which has {} bytes", DescribeBytes(attempt, *candidate),
                window.size),
         "Check the index against its size.");
  } else if (!window.Allows(request.space, AccessKind::kLoad)) {
    Fail(attempt, Kind::kOutOfBounds,
         DescribeBytes(attempt, *candidate) +
             ", which is not in the instruction's address space",
         "Use a generic address, or the address space that the pointer is in.");
  } else if (!window.Allows(request.space, request.site->kind)) {
    Fail(attempt, Kind::kOutOfBounds,
         DescribeBytes(attempt, *candidate) + ", which is read-only",
         "Write to a copy of it.");
  } else {
    return window;
  }
  return std::nullopt;
}

void FailMisaligned(const Attempt& attempt, const Window& window) {
  const std::optional<Candidate> candidate = FindCandidate(attempt);
  if (!candidate) return;
  attempt.block.Fail(
      {.kind = Kind::kMisaligned,
       .subject = DescribeBytes(attempt, *candidate),
       .summary = Format("the address is not a multiple of {}",
                         attempt.request.alignment),
       .origin =
           window.buffer != nullptr ? window.buffer->origin() : BufferOrigin(),
       .notes = {attempt.block.Describe(attempt.op, attempt.lane,
                                        Deed(attempt))},
       .advice = "Align the address, or use a narrower access."});
}

}  // namespace mgpu::sim
