#include "sim/check/order/thread_order.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/report/output.h"
#include "sim/check/order/messages.h"

namespace mgpu::sim::order {
namespace {

// The bytes that `access` used as `use`, and not as `other` too.
ByteSet Only(const BufferAccess& access, Use use, Use other) {
  ByteSet bytes = access.footprint[use];
  bytes.Remove(access.footprint[other]);
  return bytes;
}

}  // namespace

void ThreadOrder::Record(EventId event, StreamId stream) {
  if (HostThreadsAreFollowed()) events_[event] = StreamAfterCall(stream);
}

void ThreadOrder::Wait(StreamId stream, WaitScope scope) {
  if (HostThreadsAreFollowed()) StreamAfterCall(stream).Join(ClockOf(scope));
}

void ThreadOrder::Queue(OperationId operation, StreamId stream) {
  if (!HostThreadsAreFollowed()) return;
  ThreadClock& caller = ThisThreadsClock();
  if (window_.size() == ThreadClock::kWindow) {
    if (!caller.FollowsCall(window_.front().id)) {
      NoteUnchecked(
          "the order between host threads, for operations that are more than "
          "1,024 apart");
    }
    window_.pop_front();
  }
  ThreadClock& queue = StreamAfterCall(stream);
  window_.push_back({operation, caller, queue});
  caller.AddCall(operation);
  queue.AddEnd(operation);
  all_work_.AddEnd(operation);
  if (operation % ThreadClock::kWindow != 0) return;
  for (auto& [buffer, accesses] : accesses_) {
    std::erase_if(accesses, [&](const auto& access) { return !Find(*access); });
  }
  std::erase_if(accesses_,
                [](const auto& entry) { return entry.second.empty(); });
}

void ThreadOrder::BeginHostWait(uint64_t wait, WaitScope scope) {
  if (HostThreadsAreFollowed()) host_waits_[wait] = ClockOf(scope);
}

void ThreadOrder::EndHostWait(uint64_t wait) {
  if (const auto entry = host_waits_.extract(wait)) {
    ThisThreadsClock().Join(entry.mapped());
  }
}

ThreadClock& ThreadOrder::StreamAfterCall(StreamId stream) {
  ThreadClock& clock = streams_[stream];
  clock.Join(ThisThreadsClock());
  return clock;
}

ThreadClock ThreadOrder::ClockOf(WaitScope scope) const {
  const auto find = [&](const auto& clocks) {
    const auto found = clocks.find(scope.id);
    return found == clocks.end() ? ThreadClock() : found->second;
  };
  if (scope.of == WaitScope::Of::kStream) return find(streams_);
  return scope.of == WaitScope::Of::kEvent ? find(events_) : all_work_;
}

const ThreadOrder::Queued* ThreadOrder::Find(const BufferAccess& access) const {
  if (window_.empty()) return nullptr;
  const uint64_t index = access.operation->id - window_.front().id;
  return index < window_.size() ? &window_[index] : nullptr;
}

void ThreadOrder::Check(const std::shared_ptr<const BufferAccess>& access) {
  if (!HostThreadsAreFollowed()) return;
  if (!access->footprint[Use::kAtomicRead].empty() ||
      !access->footprint[Use::kAtomicWritten].empty()) {
    window_.clear();
    accesses_.clear();
  }
  // Pageable memory changes hands through `malloc`, whose locks are not seen.
  if (Find(*access) == nullptr || access->buffer() == nullptr) return;
  auto& earlier = accesses_[access->buffer()];
  for (const auto& other : std::views::reverse(earlier)) {
    if (ReportIfRace(other, access)) break;
  }
  // What races with a like access just before this one races with this one too,
  // so a loop need not lengthen the list.
  if (!earlier.empty() &&
      earlier.back()->operation->stream == access->operation->stream &&
      Find(*access)->caller.FollowsCall(earlier.back()->operation->id) &&
      earlier.back()->footprint.bytes == access->footprint.bytes) {
    earlier.pop_back();
  }
  earlier.push_back(access);
}

std::vector<Touch> ThreadOrder::UnawaitedByThisThread(
    const Buffer* buffer) const {
  std::vector<Touch> touches;
  const auto found = accesses_.find(buffer);
  if (found == accesses_.end() || !HostThreadsAreFollowed()) return touches;
  for (const auto& access : found->second) {
    if (Find(*access) == nullptr ||
        ThisThreadsClock().FollowsEnd(access->operation->id)) {
      continue;
    }
    for (const Use use : {Use::kWritten, Use::kRead}) {
      if (!access->footprint[use].empty()) touches.push_back({access, use});
    }
  }
  return touches;
}

void ThreadOrder::CheckHost(const std::shared_ptr<const BufferAccess>& access) {
  const Touch host{access, access->footprint[Use::kRead].empty() ? Use::kWritten
                                                                 : Use::kRead};
  for (const Touch& work : UnawaitedByThisThread(access->buffer())) {
    if ((work.writes() || host.writes()) &&
        work.bytes().Intersects(host.bytes()) &&
        chains_.IsAwaited(work.access->epoch)) {
      findings_.Report(ThreadRaceFinding(work, host));
      return;
    }
  }
}

ByteRange ThreadOrder::QuietAround(const Buffer& buffer,
                                   uint64_t offset) const {
  ByteRange quiet{0, buffer.size()};
  for (const Touch& work : UnawaitedByThisThread(&buffer)) {
    const ByteRange used = work.bytes().Hull();
    if (used.end <= offset) {
      quiet.begin = std::max(quiet.begin, used.end);
    } else if (used.begin > offset) {
      quiet.end = std::min(quiet.end, used.begin);
    } else {
      return {};
    }
  }
  return quiet;
}

// `a` has run before `b`.
bool ThreadOrder::ReportIfRace(const std::shared_ptr<const BufferAccess>& a,
                               const std::shared_ptr<const BufferAccess>& b) {
  const Queued* const first = Find(*a);
  const Queued& second = *Find(*b);
  if (first == nullptr || first->id >= second.id) return false;
  const bool share_stream = a->operation->stream == b->operation->stream;
  if (share_stream ? second.caller.FollowsCall(first->id)
                   : second.start.FollowsEnd(first->id)) {
    return false;
  }
  for (const auto& [use_a, use_b] : {std::pair(Use::kWritten, Use::kRead),
                                     std::pair(Use::kRead, Use::kWritten),
                                     std::pair(Use::kWritten, Use::kWritten)}) {
    if (!a->footprint[use_a].Intersects(b->footprint[use_b])) continue;
    if (share_stream &&
        !Only(*a, use_a, use_b).Intersects(Only(*b, use_b, use_a))) {
      continue;
    }
    // Otherwise they race in the one line too, and that has been reported.
    if (chains_.HappensBefore(a->epoch, b->clock)) {
      findings_.Report(ThreadRaceFinding({a, use_a}, {b, use_b}));
    }
    return true;
  }
  return false;
}

}  // namespace mgpu::sim::order
