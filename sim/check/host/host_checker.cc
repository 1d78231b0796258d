#include "sim/check/host/host_checker.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <utility>

namespace mgpu::sim::host {
namespace {

constexpr uint64_t kAddressLimit = uint64_t{1} << 62;

// After this many faults in one buffer, work that the schedule holds back is
// run, so that only the pages that it really touches stay protected.
constexpr uint64_t kFaultsBeforeRunning = 512;

// Addresses at which no access can race during one generation.
struct QuietRange {
  uint64_t generation;
  ByteRange addresses;
};

// The pages that are open for the instruction being stepped. A gather of 16
// elements that each straddle two pages needs the most.
struct OpenPages {
  std::array<uintptr_t, 32> addresses;
  size_t count;
};

// Counted for the whole process, since `quiet_ranges` outlives a checker.
std::atomic<uint64_t> last_generation;
thread_local std::array<QuietRange, 4> quiet_ranges;
thread_local OpenPages open_pages;

}  // namespace

HostChecker::HostChecker(order::OrderChecker& order, Simulation& simulation,
                         FindingSink& findings)
    : order_(order),
      simulation_(simulation),
      strays_(simulation.memory(), findings) {
  order_.chains().OnAwaited([this](order::Epoch last) {
    guards_.NoteWait();
    // Through a flag, the host may have learned it before we did.
    snapshots_.DropAwaited(last, /*compare=*/is_ending_wait_);
  });
}

void HostChecker::OnAllocated(Buffer& buffer) {
  InstallFaultHandler(*this, /*steps=*/false);
  if (buffer.kind() == BufferKind::kHostShared) guards_.Add(buffer);
  if (!buffer.host_visible()) return;
  visible_[buffer.address()] = &buffer;
  if (generation_ != 0) generation_ = ++last_generation;
}

void HostChecker::OnFreed(const Buffer& buffer) {
  if (buffer.kind() == BufferKind::kHostShared) guards_.Remove(buffer);
  if (buffer.host_visible()) visible_.erase(buffer.address());
}

void HostChecker::OnQueued(const order::OrderChecker::OperationPtr& operation,
                           const OperationInfo& info) {
  NoteThread();
  guards_.Hold(*operation, info);
  for (const BufferFootprint& part : order_.FootprintOf(info)) {
    if (part.buffer && part.buffer->kind() != BufferKind::kRegistered) continue;
    if (!part[Use::kRead].empty()) snapshots_.Watch(operation, part);
    if (part.buffer) continue;
    pageable_ = pageable_.Hull(part[Use::kRead].Hull())
                    .Hull(part[Use::kWritten].Hull());
  }
  if (!visible_.empty() || !pageable_.empty()) generation_ = ++last_generation;
}

void HostChecker::OnStart(const order::TrackedOperation& operation,
                          const OperationInfo& info) {
  snapshots_.BeforeRun(operation, info);
}

void HostChecker::OnTouches(const Footprint& footprint) {
  for (const BufferFootprint& part : footprint) {
    if (!part.buffer || part.buffer->kind() == BufferKind::kRegistered) {
      snapshots_.AfterWrites(part);
    } else if (part.buffer->kind() == BufferKind::kHostShared) {
      guards_.NoteTouches(part);
    }
  }
}

void HostChecker::OnFinish(const order::TrackedOperation& operation) {
  guards_.Release(operation);
  snapshots_.AfterFinish(operation);
}

void HostChecker::EndHostWait(uint64_t wait) {
  is_ending_wait_ = true;
  order_.EndHostWait(wait);
  is_ending_wait_ = false;
}

void HostChecker::OnIdle() {
  guards_.Apply([this] { InstallFaultHandler(*this, /*steps=*/true); });
  if (generation_ != 0 && !order_.has_unfinished_work() &&
      !order_.history().has_touches_of_host_memory()) {
    generation_ = 0;
    pageable_ = {};
  }
}

// By now `main` has returned, and its memory has been put to other uses.
void HostChecker::OnExitBegin() {
  snapshots_.DropOverlapping({0, kAddressLimit});
}

void HostChecker::OnHostAccess(const HostAccess& access) {
  const uint64_t generation = generation_.load(std::memory_order_acquire);
  if (generation == 0) return;
  auto& known = quiet_ranges;
  for (const QuietRange& quiet : known) {
    if (quiet.generation == generation &&
        quiet.addresses.begin <= access.address &&
        access.address + access.bytes <= quiet.addresses.end) {
      return;
    }
  }
  if (access.bytes == 0 || access.address >= kAddressLimit ||
      access.bytes >= kAddressLimit) {
    return;
  }
  simulation_.Locked([this, &access] {
    Check(access);
    const ByteRange quiet = QuietAround(access.address);
    if (quiet.empty()) return;
    std::shift_right(quiet_ranges.begin(), quiet_ranges.end(), 1);
    quiet_ranges.front() = {generation_, quiet};
  });
}

void HostChecker::Check(const HostAccess& access) {
  const ByteRange addresses{access.address, access.address + access.bytes};
  const auto check = [&](Buffer* buffer, ByteRange within) {
    if (!addresses.Overlaps(within)) return;
    const uint64_t begin = std::max(addresses.begin, within.begin);
    order_.AddHostAccess(
        {buffer, begin, std::min(addresses.end, within.end) - begin},
        access.is_write, access.return_address);
  };
  auto next = visible_.upper_bound(addresses.begin);
  if (next != visible_.begin()) --next;
  for (; next != visible_.end() && next->first < addresses.end; ++next) {
    check(next->second, {next->first, next->first + next->second->size()});
  }
  check(nullptr, pageable_);
  if (access.is_write) snapshots_.DropOverlapping(addresses);
}

ByteRange HostChecker::QuietAround(uintptr_t address) const {
  ByteRange quiet{0, kAddressLimit};
  const auto after = visible_.upper_bound(address);
  if (after != visible_.end()) quiet.end = after->first;
  if (after != visible_.begin()) {
    const Buffer& buffer = *std::prev(after)->second;
    const bool is_idle = !order_.has_unfinished_work() &&
                         !order_.history().HasTouchesOf(&buffer);
    quiet.begin = buffer.address() + (is_idle ? 0 : buffer.size());
  }
  if (pageable_.Overlaps(quiet)) {
    if (address < pageable_.begin) {
      quiet.end = pageable_.begin;
    } else {
      quiet.begin = pageable_.end;
    }
  }
  return quiet.begin <= address ? quiet : ByteRange();
}

bool HostChecker::OnFault(uintptr_t address, ucontext_t& context) {
  // Before the lock, whose holder may be waiting for this thread's blocks.
  if (strays_.ReportIfUnmapped(address)) return false;
  bool is_taken = false;
  const bool had_lock = !simulation_.Locked(
      [&] { is_taken = LetThrough(address, context, /*checks=*/true); });
  // The simulator is reading a call's arguments, and may be half way through
  // anything but a change of protection.
  if (had_lock) is_taken = LetThrough(address, context, /*checks=*/false);
  return is_taken || strays_.OnFault(address, context);
}

bool HostChecker::LetThrough(uintptr_t address, ucontext_t& context,
                             bool checks) {
  SharedMemoryGuards::Guarded* const guarded = guards_.Find(address);
  if (guarded == nullptr) return false;
  const HostAccess access = FaultingAccess(address, context);
  // No protection of ours can be lifted for a jump to data.
  if (access.return_address == reinterpret_cast<char*>(address) + 1) {
    return false;
  }
  if (checks) NoteThread();
  if (const std::optional<StringChunk> chunk = NextStringChunk(context)) {
    RunString(*chunk, access.return_address, context, checks);
    return true;
  }
  if (checks) {
    Check(access);
    guards_.Charge(*guarded);
    if (guarded->faults == kFaultsBeforeRunning) simulation_.RunQueuedWork();
  }
  guarded->pages.Open(address);
  static const bool is_debugged = IsBeingDebugged();
  if (is_debugged) {
    if (checks) guards_.Suspend(*guarded);
    return true;
  }
  if (open_pages.count < open_pages.addresses.size()) {
    open_pages.addresses[open_pages.count++] = address;
  }
  StepOnce(context);
  return true;
}

void HostChecker::RunString(const StringChunk& chunk,
                            const void* return_address, ucontext_t& context,
                            bool checks) {
  const auto bytes_at = [&](uintptr_t address, bool is_write) {
    if (checks) Check({address, chunk.bytes, is_write, return_address});
    const SharedMemoryGuards::Guarded* const guarded = guards_.Find(address);
    if (guarded == nullptr) return reinterpret_cast<std::byte*>(address);
    return guarded->buffer->bytes() + (address - guarded->buffer->address());
  };
  const std::byte* const from =
      chunk.from ? bytes_at(*chunk.from, /*is_write=*/false) : nullptr;
  chunk.Run(bytes_at(chunk.to, /*is_write=*/true), from, context);
}

void HostChecker::OnStep() {
  const auto close = [this] {
    for (const uintptr_t address : std::span(
             open_pages.addresses.data(), std::exchange(open_pages.count, 0))) {
      if (auto* const guarded = guards_.Find(address)) {
        guarded->pages.Close(address);
      }
    }
  };
  if (!simulation_.Locked(close)) close();
}

bool HostChecker::Guards(uintptr_t page) {
  const Lookup lookup = simulation_.memory().Find(page, 1);
  return lookup.outcome == Lookup::Outcome::kHit &&
         lookup.buffer->kind() == BufferKind::kHostShared;
}

// While a page is open for one thread, another's accesses to it go unseen.
void HostChecker::NoteThread() {
  const std::thread::id thread = std::this_thread::get_id();
  if (std::exchange(thread_, thread).value_or(thread) != thread) {
    order_.LoseSightOfHost();
  }
}

}  // namespace mgpu::sim::host
