#include "sim/check/order/order_checker.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/check/order/messages.h"

namespace mgpu::sim::order {
namespace {

using Mode = StridedAccess::Mode;
using Site = BufferFootprint::Site;

// The most touches that one search for a race looks at. One would prove the
// race; the latest of several makes the better advice.
constexpr size_t kCandidates = 8;
constexpr size_t kAll = SIZE_MAX;

// Writes come first, so that a kernel that updates bytes is said to write them.
constexpr std::array kRacingUses = {Use::kWritten, Use::kAtomicWritten,
                                    Use::kRead, Use::kAtomicRead};

// Whether `bytes` are all that a copy or fill moves, and are one word. That is
// how the host sets or reads a flag in device memory.
bool MovesWord(const TrackedOperation& operation, const ByteSet& bytes) {
  return !operation.is_kernel() && !operation.frees && !bytes.empty() &&
         bytes.Hull().size() <= sizeof(uint64_t);
}

// Whether `transfer` sets a flag that `atomic` polls, or polls one that it
// sets. A counter is no flag: clearing it or reading its total needs a wait.
bool TransfersFlag(const Touch& atomic, const Touch& transfer) {
  const ByteSet& word = transfer.bytes();
  if (!MovesWord(*transfer.access->operation, word)) return false;
  const BufferFootprint& kernel = atomic.access->footprint;
  if (transfer.writes()) return !kernel[Use::kAtomicWritten].Intersects(word);
  return !kernel[Use::kAtomicRead].Intersects(word) ||
         kernel[Use::kReleased].Intersects(word);
}

bool Conflict(const Touch& a, const Touch& b) {
  const auto passes_flags = [](const Touch& one, const Touch& other) {
    return IsAtomic(one.use) &&
           (IsAtomic(other.use) || other.access->by_host() ||
            TransfersFlag(one, other));
  };
  return !passes_flags(a, b) && !passes_flags(b, a);
}

bool MayConflict(Use a, Use b) {
  return (Writes(a) || Writes(b)) && !(IsAtomic(a) && IsAtomic(b));
}

// Whether it reads a flag that it does not update, as a counter would.
bool Polls(const BufferFootprint& part) {
  return !part[Use::kAtomicWritten].Contains(part[Use::kAtomicRead]);
}

bool SignalsUnreleased(const BufferFootprint& part) {
  return part[Use::kReleased].empty() &&
         !part[Use::kAtomicRead].Contains(part[Use::kAtomicWritten]);
}

// Cuts a segment off a kernel that has used a flag as `flag_use`: moves the
// plain accesses whose sites are `is_outside` out of `footprint`. Bytes that
// another instruction may have touched in the same way stay.
Footprint TakeSegment(Footprint& footprint, Use flag_use,
                      bool Site::* is_outside) {
  Footprint taken;
  if (std::ranges::all_of(footprint, [&](const BufferFootprint& part) {
        return part[flag_use].empty();
      })) {
    return taken;
  }
  for (BufferFootprint& part : footprint) {
    BufferFootprint outside{.buffer = part.buffer};
    for (const Use use : {Use::kRead, Use::kWritten}) {
      outside[use] = part[use];
      for (const Site& site : part.sites) {
        if (site.use != use) continue;
        if (site.*is_outside) {
          outside.sites.push_back(site);
        } else {
          outside[use].Remove(site.hull);
        }
      }
      part[use].Remove(outside[use]);
    }
    if (!outside.sites.empty()) taken.push_back(std::move(outside));
  }
  return taken;
}

// Those of `bytes` that `part` used so, and surely with less than system scope.
ByteSet WithinDevice(const BufferFootprint& part, Use use, ByteSet bytes) {
  ByteSet unused = bytes;
  unused.Remove(part[use]);
  bytes.Remove(unused);
  for (const Site& site : part.sites) {
    if (site.use == use && !site.within_device) bytes.Remove(site.hull);
  }
  return bytes;
}

// Whether the host may rely on a kernel's release. One of device scope does for
// results that stay on the device.
bool ReachesHost(const BufferAccess& release) {
  return !release.operation->wrote_host_memory ||
         ReleasesToSystem(release.footprint);
}

StreamClock HostClock(HostTime time) {
  StreamClock clock;
  clock.FollowHost(time);
  return clock;
}

}  // namespace

OrderChecker::OrderChecker(const BackendContext& context)
    : findings_(context.findings),
      is_instrumented_(context.options.instrumented),
      races_(chains_, context.findings, context.options.suppressions.empty()),
      uninitialized_(context.findings) {
  chains_.OnAwaited(
      [this](Epoch last) { listener_->OnAwaited(last, is_ending_wait_); });
}

void OrderChecker::OnHostWaitEnd(uint64_t wait) {
  CheckPausedKernel();
  is_ending_wait_ = true;
  graph_.EndHostWait(wait);
  is_ending_wait_ = false;
  threads_.EndHostWait(wait);
  listener_->OnHostWaited();
  Settle();
}

void OrderChecker::OnQueued(const Operation& operation) {
  CheckPausedKernel();
  CloseHostLog();
  last_queued_ = operation.id;
  threads_.Queue(operation.id, operation.stream);
  auto [point, latest_wait, device] =
      graph_.Queue(operation.id, operation.stream);
  const auto tracked = std::make_shared<TrackedOperation>(
      TrackedOperation{.id = operation.id,
                       .name = operation.name,
                       .detail = operation.detail,
                       .copies = operation.Has(Mode::kCopyFrom),
                       .frees = operation.Has(Mode::kFree),
                       .stream = operation.stream,
                       .device = device,
                       .call = operation.call,
                       .kernel_name = std::string(operation.kernel_name),
                       .latest_wait = latest_wait,
                       .queued_at = chains_.now()});
  unfinished_.emplace_hint(unfinished_.end(), operation.id,
                           Unfinished{&operation, tracked, std::move(point)});
  listener_->OnQueued(tracked, operation);
}

LaunchObserver* OrderChecker::OnStart(const Operation& operation) {
  CheckPausedKernel();
  const Unfinished& work = unfinished_.at(operation.id);
  StreamClock before = graph_.ClockBefore(work.point);
  before.FollowHost(work.tracked->queued_at);
  work.tracked->clock = chains_.Start(std::move(before));
  work.tracked->has_started = true;
  listener_->OnStart(*work.tracked, operation);
  // If there are more, they have heard of each other as they paused.
  if (kernels_.size() == 1) kernels_.begin()->second.NoteOverlap();
  if (!operation.is_kernel()) {
    uninitialized_.BeforeTransfer(operation);
    return nullptr;
  }
  return &kernels_
              .try_emplace(operation.id, findings_, operation.call,
                           [this] { listener_->BeforeReleaseToHost(); })
              .first->second;
}

void OrderChecker::OnPause(const Operation& operation) {
  if (paused_ != operation.id) CheckPausedKernel();
  paused_ = operation.id;
  if (kernels_.size() > 1) kernels_.at(operation.id).NoteOverlap();
}

void OrderChecker::OnFinish(const Operation& operation) {
  if (paused_ == operation.id) paused_.reset();
  CheckPausedKernel();
  if (auto kernel = kernels_.extract(operation.id)) {
    uninitialized_.OnKernel(*unfinished_.at(operation.id).tracked,
                            kernel.mapped().Finish());
    CheckAccesses(operation.id, kernel.mapped().TakeFootprint());
    flag_scopes_.OnFinish(operation.id);
  } else {
    uninitialized_.OnTransfer(*unfinished_.at(operation.id).tracked, operation);
    CheckAccesses(operation.id, FootprintOf(operation));
  }
  const Unfinished work = std::move(unfinished_.extract(operation.id).mapped());
  StreamGraph::Finish(work.point, work.tracked->clock);
  Settle();
  listener_->OnFinish(*work.tracked);
}

void OrderChecker::OnIdle() {
  CheckPausedKernel();
  listener_->OnIdle();
}

// A kernel's quanta are checked as one for as long as nothing else happens. So
// every hook that might see their accesses calls this first.
void OrderChecker::CheckPausedKernel() {
  if (const auto id = std::exchange(paused_, std::nullopt)) {
    threads_.NoteSplit(*id);
    CheckAccesses(*id, kernels_.at(*id).TakeFootprint());
  }
}

// `footprint` is what a running operation has accessed while no other ran.
void OrderChecker::CheckAccesses(OperationId id, Footprint footprint) {
  const Unfinished& work = unfinished_.at(id);
  listener_->OnAccesses(*work.tracked, footprint);
  CloseHostLog();
  if (std::ranges::any_of(footprint, Polls)) {
    races_.NotePoll(work.tracked->clock.epoch());
    work.tracked->polls = true;
  }
  work.tracked->signals_unreleased |=
      std::ranges::any_of(footprint, SignalsUnreleased);
  Footprint before =
      TakeSegment(footprint, Use::kAtomicRead, &Site::precedes_flag_reads);
  Footprint after =
      TakeSegment(footprint, Use::kReleased, &Site::follows_releases);
  CheckSegment(work.tracked, std::move(before));
  CheckSegment(work.tracked, std::move(footprint));
  CheckSegment(work.tracked, std::move(after));
}

void OrderChecker::CheckSegment(const OperationPtr& running,
                                Footprint footprint) {
  if (footprint.empty()) return;
  TrackedOperation& operation = *running;
  for (const BufferFootprint& part : footprint) CheckScopes(running, part);
  for (const BufferFootprint& part : footprint) {
    Acquire(operation, part);
    operation.wrote_host_memory |= part.buffer && part.buffer->host_visible() &&
                                   !part[Use::kWritten].empty();
  }
  threads_.NoteFlags(footprint);
  bool host_takes_release = false;
  for (BufferFootprint& part : footprint) {
    const auto access = std::make_shared<const BufferAccess>(BufferAccess{
        running, std::move(part), operation.clock.epoch(), operation.clock});
    const bool has_raced = FindRaces(access);
    flag_scopes_.Check(access);
    threads_.Check(access, has_raced);
    operation.fenced_host_out |= !ReachesHost(*access);
    CheckDevice(access);
    host_takes_release |= HostTakesRelease(*access);
    history_.Add(access);
  }
  const StreamClock segment = operation.clock;
  chains_.Step(operation.clock);
  if (host_takes_release) chains_.Await(segment);
}

// Whether every access of the host to `buffer` comes to `AddHostAccess`. A
// compiler may leave out the checks of its own stack and globals, which can
// be registered.
bool OrderChecker::SeesHost(const Buffer& buffer) const {
  return is_instrumented_ && buffer.kind() == BufferKind::kHostShared;
}

// Adds a happens-before edge from each release of a flag that `footprint`
// reads.
void OrderChecker::Acquire(TrackedOperation& operation,
                           const BufferFootprint& footprint) {
  const bool polls_by_copy = MovesWord(operation, footprint[Use::kRead]);
  const ByteSet& flags =
      footprint[polls_by_copy ? Use::kRead : Use::kAtomicRead];
  if (flags.empty() || !footprint.buffer) return;
  const Buffer& buffer = *footprint.buffer;
  StreamClock& clock = operation.clock;
  const auto acquire = [&](const Touch& release) {
    flag_scopes_.OnFlag(operation, release.access.get());
    chains_.Join(clock, release.access->clock);
  };
  if (history_.MayBeSharedWithOtherDevices(&buffer, operation.device)) {
    std::ranges::for_each(
        history_.Unordered(&buffer, Use::kReleased, flags, clock, kAll),
        acquire);
  }
  // Within a device, the latest release of a lock stands for all before it.
  while (const std::optional<Touch> release =
             history_.AnyUnordered(&buffer, Use::kReleased, flags, clock)) {
    acquire(*release);
  }
  if (polls_by_copy) return;
  if (buffer.host_visible() && !SeesHost(buffer)) {
    flag_scopes_.OnFlag(operation, nullptr);
    clock.FollowHost(chains_.HostStep().step);
  }
  for (const Touch& write :
       history_.Unordered(&buffer, Use::kWritten, flags, clock, kAll)) {
    if (write.access->by_host() ||
        (MovesWord(*write.access->operation, write.bytes()) &&
         !footprint[Use::kAtomicWritten].Intersects(write.bytes()))) {
      flag_scopes_.OnFlag(operation, write.access.get());
      chains_.Join(clock, write.access->clock);
    }
  }
}

// An access is seen just before it happens. So a host that has looked at the
// flag at all may get the new value with no further sign.
bool OrderChecker::HostTakesRelease(const BufferAccess& access) const {
  const ByteSet& flags = access.footprint[Use::kReleased];
  if (flags.empty() || !access.buffer()->host_visible() || !ReachesHost(access))
    return false;
  if (!SeesHost(*access.buffer())) return true;
  const StreamClock queued = HostClock(access.operation->queued_at);
  return std::ranges::any_of(
      std::array{Use::kRead, Use::kWritten}, [&](Use use) {
        return std::ranges::any_of(
            history_.Unordered(access.buffer(), use, flags, queued, kAll),
            [](const Touch& touch) { return touch.access->by_host(); });
      });
}

// Returns whether there is one.
bool OrderChecker::FindRaces(
    const std::shared_ptr<const BufferAccess>& access) {
  if (!history_.HasTouchesOf(access->buffer())) return false;
  const auto number = [](const Touch& touch) {
    return touch.access->by_host() ? 0 : touch.access->operation->id;
  };
  for (const Use use : kRacingUses) {
    if (access->footprint[use].empty()) continue;
    const Touch touch{access, use};
    for (const Use other_use : kRacingUses) {
      if (!MayConflict(use, other_use)) continue;
      // Touches that pass a flag are no race, and must not use up the
      // candidates.
      std::vector<Touch> others =
          history_.Unordered(access->buffer(), other_use, touch.bytes(),
                             access->clock, IsAtomic(use) ? kAll : kCandidates);
      std::erase_if(
          others, [&](const Touch& other) { return !Conflict(touch, other); });
      if (others.empty()) continue;
      if (access->buffer()) UninitializedReads::NoteRace(*access->buffer());
      races_.Report(std::ranges::max(others, {}, number), touch);
      return true;
    }
  }
  return false;
}

// Comes before `part` acquires anything, since only atomics that include each
// other can synchronize.
void OrderChecker::CheckScopes(const OperationPtr& running,
                               const BufferFootprint& part) {
  if (!history_.MayBeSharedWithOtherDevices(part.buffer.get(),
                                            running->device)) {
    return;
  }
  for (const auto& [use, other_use] :
       {std::pair(Use::kAtomicWritten, Use::kAtomicWritten),
        std::pair(Use::kAtomicWritten, Use::kAtomicRead),
        std::pair(Use::kAtomicRead, Use::kAtomicWritten)}) {
    if (part[use].empty()) continue;
    for (const Touch& other : history_.Unordered(
             part.buffer.get(), other_use, part[use], running->clock, kAll)) {
      if (other.access->by_host() ||
          other.access->operation->device == running->device) {
        continue;
      }
      ByteSet both = WithinDevice(part, use, other.bytes());
      both.Add(WithinDevice(other.access->footprint, other_use, part[use]));
      if (both.empty()) continue;
      const Touch touch{
          std::make_shared<const BufferAccess>(BufferAccess{running, part}),
          use};
      findings_.Report(DeviceScopeFinding(other, touch, both));
      return;
    }
  }
}

// Copies may cross devices, but a kernel needs peer access, which no call of
// the ABI enables.
void OrderChecker::CheckDevice(
    const std::shared_ptr<const BufferAccess>& access) {
  const Buffer* const buffer = access->buffer();
  if (!access->operation->is_kernel() ||
      buffer->kind() != BufferKind::kDevice ||
      buffer->device() == access->operation->device) {
    return;
  }
  const auto use = std::ranges::find_if(
      kRacingUses, [&](Use use) { return !access->footprint[use].empty(); });
  if (use != kRacingUses.end())
    findings_.Report(OtherDeviceFinding({access, *use}));
}

void OrderChecker::AddHostAccess(const MemoryRange& range, bool is_write,
                                 const void* return_address) {
  const Use use = is_write ? Use::kWritten : Use::kRead;
  const auto access = std::make_shared<BufferAccess>(
      BufferAccess{.footprint = FootprintOf(StridedAccess{
                       is_write ? Mode::kWrite : Mode::kRead, range}),
                   .place = {.return_address = return_address},
                   .last_queued = last_queued_});
  for (const Touch& release :
       history_.Unordered(range.buffer, Use::kReleased, access->footprint[use],
                          HostClock(chains_.now()), kAll)) {
    if (ReachesHost(*release.access)) chains_.Await(release.access->clock);
  }
  access->epoch = chains_.HostStep();
  access->clock = HostClock(access->epoch.step);
  FindRaces(access);
  threads_.CheckHost(access);
  if (has_unfinished_work()) LogHostAccess(*access, use);
}

void OrderChecker::LogHostAccess(const BufferAccess& access, Use use) {
  const auto [entry, is_new] = host_log_.try_emplace(
      {access.place.return_address, access.buffer(), use}, access);
  if (is_new) return;
  entry->second.footprint[use].Add(access.footprint[use]);
  entry->second.clock = access.clock;
}

void OrderChecker::CloseHostLog() {
  if (host_log_.empty()) return;
  std::vector<std::shared_ptr<const BufferAccess>> accesses;
  for (auto& [key, access] : std::exchange(host_log_, {})) {
    accesses.push_back(std::make_shared<const BufferAccess>(std::move(access)));
  }
  std::ranges::sort(accesses, {},
                    [](const auto& access) { return access->epoch; });
  for (const auto& access : accesses) history_.Add(access);
}

void OrderChecker::ReportEarlyRead(std::shared_ptr<const TrackedOperation> copy,
                                   ByteRange addresses,
                                   const void* return_address) {
  BufferAccess write{std::move(copy)};
  BufferAccess read{.place = {.return_address = return_address}};
  write.footprint[Use::kWritten] = read.footprint[Use::kRead] =
      ByteSet(addresses);
  findings_.Report(EarlyReadFinding(
      {std::make_shared<const BufferAccess>(std::move(write)), Use::kWritten},
      {std::make_shared<const BufferAccess>(std::move(read)), Use::kRead}));
}

void OrderChecker::ReportChangedSource(
    std::shared_ptr<const TrackedOperation> copy,
    const BufferFootprint& changed) {
  BufferAccess read{std::move(copy), {.buffer = changed.buffer}};
  read.footprint[Use::kRead] = changed[Use::kWritten];
  const BufferAccess write{.footprint = changed,
                           .place = CurrentCall(),
                           .last_queued = last_queued_,
                           .is_inferred = true};
  races_.Report(
      {std::make_shared<const BufferAccess>(std::move(read)), Use::kRead},
      {std::make_shared<const BufferAccess>(write), Use::kWritten});
}

// Forgets the accesses that happen before all that is queued or still to come.
void OrderChecker::Settle() {
  const HostTime horizon = has_unfinished_work()
                               ? unfinished_.begin()->second.tracked->queued_at
                               : chains_.now();
  if (!has_unfinished_work()) host_log_.clear();
  history_.Forget({Epoch::kHostChain, horizon});
  while (const std::optional<Epoch> last = chains_.Settle(horizon)) {
    history_.Forget(*last);
    uninitialized_.Judge(*last);
  }
}

void OrderChecker::OnExit() {
  CheckPausedKernel();
  uninitialized_.JudgeAll();
  std::vector<Touch> writes = history_.Unawaited();
  for (const auto& [id, work] : unfinished_) {
    for (BufferFootprint& part : FootprintOf(*work.operation)) {
      if (part[Use::kWritten].empty()) continue;
      writes.push_back({std::make_shared<const BufferAccess>(
                            BufferAccess{work.tracked, std::move(part)}),
                        Use::kWritten});
    }
  }
  // One wait would do for each stream, so only its last write is reported.
  std::map<StreamId, Touch> last_writes;
  for (const Touch& touch : writes) {
    const TrackedOperation& operation = *touch.access->operation;
    const Buffer* const buffer = touch.access->buffer();
    if (!touch.writes() || operation.frees ||
        (buffer != nullptr && !buffer->host_visible())) {
      continue;
    }
    Touch& last = last_writes[operation.stream];
    if (!last.access || last.access->operation->id < operation.id) last = touch;
  }
  for (const auto& [stream, touch] : last_writes) {
    findings_.Report(UnawaitedWorkFinding(touch));
  }
}

}  // namespace mgpu::sim::order
