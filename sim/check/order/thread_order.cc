#include "sim/check/order/thread_order.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "runtime/report/output.h"
#include "sim/check/order/messages.h"

namespace mgpu::sim::order {
namespace {

constexpr std::array kRacing = {Use::kWritten, Use::kAtomicWritten, Use::kRead};

// Each takes the simulator's lock, and a loop's first show what it touches.
constexpr int kMostHostAccesses = 32;

ByteSet Union(const BufferFootprint& part, Use plain, Use atomic) {
  ByteSet bytes = part[plain];
  bytes.Add(part[atomic]);
  return bytes;
}

// On one stream, whether what `reader` reads depends on whether `writer` ran
// first. Not where both update the bytes, or may use them as scratch space.
bool Feeds(const BufferFootprint& writer, const BufferFootprint& reader) {
  ByteSet read = Union(reader, Use::kRead, Use::kAtomicRead);
  if (!Union(writer, Use::kRead, Use::kAtomicRead).empty()) {
    read.Remove(Union(reader, Use::kWritten, Use::kAtomicWritten));
  }
  return read.Intersects(Union(writer, Use::kWritten, Use::kAtomicWritten));
}

// Whether its atomics may do more than count: it releases, it reads or sets a
// word without updating it, or the host can write that word.
bool UsesFlags(const BufferFootprint& part) {
  const ByteSet& read = part[Use::kAtomicRead];
  const ByteSet& written = part[Use::kAtomicWritten];
  if (read.empty() && written.empty()) return false;
  return part.buffer->host_visible() || !part[Use::kReleased].empty() ||
         !read.Contains(written) || !written.Contains(read);
}

}  // namespace

void ThreadOrder::Record(EventId event, StreamId stream) {
  if (HostThreadsAreFollowed())
    events_[event] = StreamAfterCall(stream).KnownTo(ThisThreadsClock());
}

void ThreadOrder::Wait(StreamId stream, WaitScope scope) {
  if (HostThreadsAreFollowed()) StreamAfterCall(stream).Join(ClockOf(scope));
}

void ThreadOrder::Queue(OperationId operation, StreamId stream) {
  if (HostThreadsWereUnfollowed()) NoteIfThreadsTakeTurns();
  if (!HostThreadsAreFollowed()) return;
  ThreadClock& queue = StreamAfterCall(stream);
  const uint64_t number = Add(operation, queue.KnownTo(ThisThreadsClock()));
  queue.AddEnd(number);
  all_work_.AddEnd(number);
  kept_.clear();
}

uint64_t ThreadOrder::Add(OperationId operation, const ThreadClock& start) {
  ThreadClock& caller = ThisThreadsClock();
  if (window_.size() == ThreadClock::kWindow) {
    if (!caller.FollowsCall(window_.front().number)) {
      NoteUnchecked(
          "the order between host threads, for operations that are more than "
          "1,024 apart");
    }
    window_.pop_front();
  }
  window_.push_back({++last_number_, operation, caller, start});
  caller.AddCall(last_number_);
  if (last_number_ % ThreadClock::kWindow != 0) return last_number_;
  for (auto& [buffer, accesses] : accesses_) {
    std::erase_if(accesses,
                  [&](const Numbered& old) { return !Find(old.number); });
  }
  std::erase_if(accesses_,
                [](const auto& entry) { return entry.second.empty(); });
  return last_number_;
}

void ThreadOrder::NoteIfThreadsTakeTurns() {
  const std::thread::id caller = std::this_thread::get_id();
  if (std::exchange(last_caller_, caller).value_or(caller) != caller) {
    NoteUnchecked(
        "the order between host threads, because this program has ways to "
        "synchronize them that mgpu cannot see");
  }
}

void ThreadOrder::BeginHostWait(uint64_t wait, WaitScope scope) {
  if (HostThreadsAreFollowed()) host_waits_[wait] = ClockOf(scope);
}

void ThreadOrder::EndHostWait(uint64_t wait) {
  if (const auto entry = host_waits_.extract(wait)) {
    ThisThreadsClock().Join(entry.mapped());
  }
}

// Work may still use memory that is no longer registered.
void ThreadOrder::Free(const Buffer& buffer) {
  const auto found = accesses_.find(&buffer);
  if (found == accesses_.end() || !HostThreadsAreFollowed() ||
      buffer.kind() == BufferKind::kRegistered) {
    return;
  }
  for (const auto& [number, access] : std::views::reverse(found->second)) {
    if (!Find(number) || ThisThreadsClock().FollowsCall(number)) continue;
    for (const Use use : kRacing) {
      if (access->footprint[use].empty()) continue;
      return findings_.Report(ThreadFreeFinding({access, use}));
    }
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
  const ThreadClock covered =
      scope.of == WaitScope::Of::kStream  ? find(streams_)
      : scope.of == WaitScope::Of::kEvent ? find(events_)
                                          : all_work_;
  return covered.KnownTo(ThisThreadsClock());
}

const ThreadOrder::Queued* ThreadOrder::Find(uint64_t number) const {
  if (window_.empty()) return nullptr;
  const uint64_t index = number - window_.front().number;
  return index < window_.size() ? &window_[index] : nullptr;
}

ThreadOrder::Queued* ThreadOrder::FindOperation(OperationId operation) {
  const auto found = std::ranges::find(window_.rbegin(), window_.rend(),
                                       operation, &Queued::id);
  return found == window_.rend() ? nullptr : &*found;
}

void ThreadOrder::NoteSplit(OperationId operation) {
  if (Queued* const queued = FindOperation(operation)) queued->is_split = true;
}

void ThreadOrder::NoteFlags(const Footprint& footprint) {
  if (!window_.empty() && std::ranges::any_of(footprint, UsesFlags)) {
    window_.clear();
    accesses_.clear();
  }
}

void ThreadOrder::Check(const std::shared_ptr<const BufferAccess>& access,
                        bool has_raced) {
  if (!HostThreadsAreFollowed()) return;
  const Queued* const queued = FindOperation(access->operation->id);
  // Pageable memory changes hands through `malloc`, whose locks are not seen.
  if (queued == nullptr || access->buffer() == nullptr) return;
  const Numbered numbered{queued->number, access};
  std::vector<Numbered>& earlier = accesses_[access->buffer()];
  for (const Numbered& other : std::views::reverse(earlier)) {
    if (ReportIfRace(other, numbered, has_raced)) break;
  }
  // What races with a like access just before this one races with this one too,
  // so a loop need not lengthen the list.
  if (!earlier.empty()) {
    const auto& [number, last] = earlier.back();
    if (!last->by_host() &&
        last->operation->stream == access->operation->stream &&
        queued->caller.FollowsCall(number) &&
        last->footprint.bytes == access->footprint.bytes) {
      earlier.pop_back();
    }
  }
  earlier.push_back(numbered);
}

std::vector<Touch> ThreadOrder::UnawaitedByThisThread(
    const Buffer* buffer) const {
  std::vector<Touch> touches;
  const auto found = accesses_.find(buffer);
  if (found == accesses_.end() || !HostThreadsAreFollowed()) return touches;
  for (const auto& [number, access] : found->second) {
    if (access->by_host() || Find(number) == nullptr ||
        ThisThreadsClock().FollowsEnd(number)) {
      continue;
    }
    for (const Use use : {Use::kWritten, Use::kRead}) {
      if (!access->footprint[use].empty()) touches.push_back({access, use});
    }
  }
  return touches;
}

void ThreadOrder::CheckHost(const std::shared_ptr<const BufferAccess>& access) {
  if (!HostThreadsAreFollowed() || access->buffer() == nullptr) return;
  const Touch host{access, access->footprint[Use::kRead].empty() ? Use::kWritten
                                                                 : Use::kRead};
  if (int& kept = kept_[access->buffer()]; kept < kMostHostAccesses) {
    ++kept;
    KeepHostAccess(host);
  }
  for (const Touch& work : UnawaitedByThisThread(access->buffer())) {
    if ((work.writes() || host.writes()) &&
        work.bytes().Intersects(host.bytes()) &&
        chains_.IsAwaited(work.access->epoch)) {
      findings_.Report(ThreadRaceFinding(work, host));
      return;
    }
  }
}

// The turns of a loop share the number of its first, which only adds order.
void ThreadOrder::KeepHostAccess(const Touch& host) {
  const Buffer* const buffer = host.access->buffer();
  for (auto& [number, kept] : std::views::reverse(accesses_[buffer])) {
    if (!kept->by_host() || Find(number) == nullptr) break;
    if (kept->place.return_address == host.access->place.return_address &&
        ThisThreadsClock().FollowsCall(number)) {
      BufferAccess both = *kept;
      both.footprint[host.use].Add(host.bytes());
      kept = std::make_shared<const BufferAccess>(std::move(both));
      return;
    }
  }
  const uint64_t number = Add(/*operation=*/0, {});
  accesses_[buffer].push_back({number, host.access});
}

ByteRange ThreadOrder::QuietAround(const Buffer& buffer,
                                   uint64_t offset) const {
  const auto kept = kept_.find(&buffer);
  if (HostThreadsAreFollowed() &&
      (kept == kept_.end() || kept->second < kMostHostAccesses)) {
    return {};
  }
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
bool ThreadOrder::ReportIfRace(const Numbered& a, const Numbered& b,
                               bool has_raced) {
  const Queued* const first = Find(a.number);
  const Queued& second = *Find(b.number);
  if (first == nullptr || a.number >= b.number) return false;
  const BufferFootprint& early = a.access->footprint;
  const BufferFootprint& late = b.access->footprint;
  const bool share_stream =
      !a.access->by_host() &&
      a.access->operation->stream == b.access->operation->stream;
  if (share_stream || a.access->by_host() ? second.caller.FollowsCall(a.number)
                                          : second.start.FollowsEnd(a.number)) {
    return false;
  }
  // The history has compared the bytes of what the line leaves unordered.
  if (!has_raced && !chains_.HappensBefore(a.access->epoch, b.access->clock)) {
    return false;
  }
  // `Free` reports that.
  if (b.access->operation->frees && !second.caller.FollowsCall(a.number))
    return false;
  // A piece of a kernel does not show all that it does with its bytes.
  if (share_stream && (first->is_split || second.is_split ||
                       (!Feeds(early, late) && !Feeds(late, early)))) {
    return false;
  }
  for (const Use use_a : kRacing) {
    for (const Use use_b : std::views::reverse(kRacing)) {
      if ((!Writes(use_a) && !Writes(use_b)) ||
          (IsAtomic(use_a) && IsAtomic(use_b)) ||
          !early[use_a].Intersects(late[use_b])) {
        continue;
      }
      // Otherwise they race in the one line too, and that has been reported.
      if (chains_.HappensBefore(a.access->epoch, b.access->clock)) {
        findings_.Report(
            ThreadRaceFinding({a.access, use_a}, {b.access, use_b}));
      }
      return true;
    }
  }
  return false;
}

}  // namespace mgpu::sim::order
