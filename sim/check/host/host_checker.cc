#include "sim/check/host/host_checker.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "runtime/thread_clock.h"

namespace mgpu::sim::host {
namespace {

constexpr uint64_t kAddressLimit = uint64_t{1} << 62;

// Addresses at which no access can race during one generation.
struct QuietRange {
  uint64_t generation;
  ByteRange addresses;
};

// Counted for the whole process, since `quiet_ranges` outlives a checker.
std::atomic<uint64_t> last_generation;
thread_local std::array<QuietRange, 4> quiet_ranges;

}  // namespace

HostChecker::HostChecker(order::OrderChecker& order, Simulation& simulation,
                         FindingSink& findings)
    : order_(order),
      simulation_(simulation),
      strays_(simulation.memory(), findings) {
  order_.SetListener(*this);
}

void HostChecker::OnAllocated(Buffer& buffer) {
  InstallFaultHandler(*this);
  if (buffer.kind() == BufferKind::kHostShared) guards_.Add(buffer);
  if (!buffer.host_visible()) return;
  visible_[buffer.address()] = &buffer;
  if (generation_ != 0 || HostThreadsAreFollowed()) {
    generation_ = ++last_generation;
  }
}

void HostChecker::OnFreed(const Buffer& buffer) {
  if (buffer.kind() == BufferKind::kHostShared) {
    guards_.Remove(buffer);
    snapshots_.DropOverlapping(
        {buffer.address(), buffer.address() + buffer.size()});
  }
  if (buffer.host_visible()) visible_.erase(buffer.address());
}

void HostChecker::OnQueued(
    const std::shared_ptr<order::TrackedOperation>& tracked,
    const Operation& operation) {
  for (const BufferFootprint& part : order::FootprintOf(operation)) {
    if (part.buffer && !part.buffer->host_visible()) continue;
    if (!part[Use::kRead].empty()) snapshots_.Watch(tracked, part);
    if (part.buffer) continue;
    pageable_ = pageable_.Hull(part[Use::kRead].Hull())
                    .Hull(part[Use::kWritten].Hull());
  }
  downloads_.OnQueued(tracked, operation);
  if (!visible_.empty() || !pageable_.empty() || !downloads_.hull().empty()) {
    generation_ = ++last_generation;
  }
}

void HostChecker::OnAccesses(const order::TrackedOperation& /*tracked*/,
                             const Footprint& footprint) {
  for (const BufferFootprint& part : footprint) {
    if (part.buffer && !part.buffer->host_visible()) continue;
    snapshots_.AfterWrites(part);
    if (part.buffer && part.buffer->kind() == BufferKind::kHostShared) {
      guards_.NoteTouches(part);
    }
  }
}

void HostChecker::OnFinish(const order::TrackedOperation& tracked) {
  snapshots_.AfterFinish(tracked);
  if (tracked.copies && !order_.uninitialized().downloads().empty()) {
    generation_ = ++last_generation;
  }
}

void HostChecker::OnAwaited(order::Epoch last, bool by_wait) {
  guards_.NoteAwaited(last);
  // A host that saw a flag may have gone on to write the sources already.
  snapshots_.DropAwaited(last, /*compare=*/by_wait);
}

void HostChecker::OnIdle() {
  guards_.Apply([this] { InstallFaultHandler(*this); });
  if (generation_ != 0 && !order_.has_unfinished_work() &&
      !order_.history().has_touches_of_host_memory() &&
      downloads_.hull().empty() && order_.uninitialized().downloads().empty()) {
    // Another thread's wait may not count for the thread that comes next.
    if (!HostThreadsAreFollowed() || visible_.empty()) generation_ = 0;
    pageable_ = {};
  }
}

// By now `main` has returned, and its memory has been put to other uses.
void HostChecker::OnExitBegin() {
  snapshots_.DropOverlapping({0, kAddressLimit});
}

void HostChecker::OnHostAccess(const HostAccess& access) {
  order_.uninitialized().NoteInstrumentedHost();
  const uint64_t generation = generation_.load(std::memory_order_acquire);
  if (generation == 0 && !HostThreadsAreFollowed()) return;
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
    order_.uninitialized().OnHostAccess(access, order_.has_unfinished_work());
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
    const ByteRange part{std::max(addresses.begin, within.begin),
                         std::min(addresses.end, within.end)};
    order_.AddHostAccess({buffer, part.begin, part.size()}, access.is_write,
                         access.return_address);
    // The race has been reported, so a fault would add nothing.
    guards_.OpenIfItStops(part, access.is_write);
  };
  auto next = visible_.upper_bound(addresses.begin);
  if (next != visible_.begin()) --next;
  for (; next != visible_.end() && next->first < addresses.end; ++next) {
    check(next->second, {next->first, next->first + next->second->size()});
  }
  check(nullptr, pageable_);
  downloads_.OnHostAccess(access);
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
    const uint64_t offset = address - buffer.address();
    quiet.begin = buffer.address() + buffer.size();
    if (is_idle && offset < buffer.size()) {
      const ByteRange offsets = order_.threads().QuietAround(buffer, offset);
      quiet = {buffer.address() + offsets.begin,
               buffer.address() + offsets.end};
    }
  }
  const auto avoid = [&](ByteRange watched) {
    if (!watched.Overlaps(quiet)) return;
    if (address < watched.begin) {
      quiet.end = watched.begin;
    } else {
      quiet.begin = watched.end;
    }
  };
  avoid(pageable_);
  avoid(downloads_.hull());
  order_.uninitialized().downloads().ForEachRange(avoid);
  return quiet.begin <= address ? quiet : ByteRange();
}

bool HostChecker::OnFault(const HostAccess& access) {
  const uintptr_t address = access.address;
  // Before the lock, whose holder may be waiting for this thread's blocks.
  if (strays_.ReportIfUnmapped(address)) return false;
  // No protection of ours can be lifted for a jump to data.
  const bool is_jump =
      access.return_address == reinterpret_cast<char*>(address) + 1;
  bool is_opened = false;
  const auto open = [&] { is_opened = !is_jump && guards_.Open(address); };
  const bool had_lock = !simulation_.Locked([&] {
    open();
    if (is_opened) Check(access);
  });
  // The simulator is reading a call's arguments, and may be half way through
  // anything but a change of protection.
  if (had_lock) open();
  // This also finds an access past the buffer's end, on its last page.
  strays_.OnFault(access);
  return is_opened;
}

bool HostChecker::Guards(uintptr_t page) {
  const Lookup lookup = simulation_.memory().Find(page, 1);
  return lookup.outcome == Lookup::Outcome::kHit &&
         lookup.buffer->kind() == BufferKind::kHostShared;
}

}  // namespace mgpu::sim::host
