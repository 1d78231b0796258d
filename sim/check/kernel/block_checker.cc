#include "sim/check/kernel/block_checker.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "sim/check/kernel/equal_stores.h"
#include "sim/check/kernel/synchronization/diagnosis.h"

namespace mgpu::sim::kernel {

namespace {

Mode ModeOf(const AccessSite& site) {
  switch (site.kind) {
    case AccessKind::kLoad:
      return site.strong || site.seeds_cas ? Mode::kAtomicRead : Mode::kRead;
    case AccessKind::kStore:
      return site.strong ? Mode::kAtomicWrite : Mode::kWrite;
    default:
      return Mode::kAtomicUpdate;
  }
}

[[gnu::always_inline]] inline Manner MannerOf(const Access& access) {
  using enum Manner::Role;
  const AccessSite& site = *access.site;
  const auto width = [](uint32_t bytes) {
    return static_cast<uint8_t>(std::bit_width(bytes));
  };
  if (site.strong) {
    return {ReachOf(site.scope),
            site.volatile_data   ? kVolatileData
            : site.maybe_widened ? kMaybeWidened
                                 : kOrdinary,
            width(site.sees_word ? 0 : site.atomic_bytes)};
  }
  if (site.kind == AccessKind::kStore) {
    if (site.proxy == Proxy::kAsync) return {.size = Manner::kBulkSize};
    return {.size = width(access.size < 4 ? access.size : 0)};
  }
  return {.role = site.read_only && !site.seeds_cas ? kReadOnly : kOrdinary};
}

Ordering OrderingOf(const AccessSite& site) {
  return {site.scope, site.acquire, site.release};
}

// Whether it is an affine access of the mode kRead or kWrite, which is over at
// once.
bool IsPlain(const Access& access) {
  const AccessSite& site = *access.site;
  return access.affine != nullptr && !site.strong && !site.seeds_cas &&
         site.kind != AccessKind::kReadModifyWrite &&
         access.completion == Completion::kNone;
}

bool IsHostVisible(const Access& access) {
  return access.buffer != nullptr && access.buffer->host_visible();
}

// Calls `visit(bytes, lanes)` for each run of `lanes` that share an offset.
// With `any_order`, all those that share one are a run.
template <typename Visit>
void ForEachLocation(const Access& access, const LaneMask& lanes,
                     const PatternBuilder& patterns, Visit visit,
                     bool any_order = false) {
  std::array<uint64_t, kMaxLanes> keys;
  auto end = keys.begin();
  lanes.ForEach([&](uint32_t lane) {
    *end++ = patterns.OffsetOf(access, lane) * kMaxLanes + lane;
  });
  if (any_order && !std::is_sorted(keys.begin(), end)) {
    std::sort(keys.begin(), end);
  }
  ByteRange bytes;
  LaneMask run;
  for (const uint64_t key : std::span(keys.begin(), end)) {
    const uint64_t offset = key / kMaxLanes;
    if (!bytes.empty() && offset != bytes.begin) {
      visit(bytes, std::exchange(run, {}));
    }
    bytes = {offset, offset + access.size};
    run.Add(key % kMaxLanes);
  }
  if (!bytes.empty()) visit(bytes, run);
}

}  // namespace

void BlockChecker::Begin(const BlockInfo& info, uint32_t worker) {
  idle_.store(false, std::memory_order_relaxed);
  cluster_.BeginBlock(info);
  placed_.position = info.position;
  read_flag_ = false;
  uniform_stores_.Clear();
  deferred_.Clear();
  OnResume(worker);
}

void BlockChecker::BeforeAccess(const Access& access) {
  if (access.buffer != nullptr ? !FollowStreak(access)
                               : !Defer(access) && !FollowFirstBlock(access)) {
    Dispatch(access);
  }
}

inline bool BlockChecker::Defer(const Access& access) {
  if (!deferred_.Takes(access) || cluster_.size() != 1 ||
      cluster_.proxies.needed() || !block_.in_flight.empty()) {
    return false;
  }
  const Regions regions = cluster_.layout.RegionsOf({access.begin, access.end});
  if (!block_.history.IsOnlyRead(regions) || !block_.writes.AreWhole(regions)) {
    return false;
  }
  const ThreadOrder& order = block_.order;
  deferred_.Add(access, order.now(), !order.WavesAgree());
  if (uses_) {
    uses_->OnAccess(access, {order.block(), order.now(), access.site->id,
                             Mode::kRead, /*observes=*/false});
  }
  return true;
}

[[gnu::noinline]] bool BlockChecker::FollowFirstBlock(const Access& access) {
  if (!IsPlain(access)) return false;
  const AccessRecord event = RecordOf(access);
  if (!deferred_.empty() || cluster_.proxies.needed() ||
      !block_.in_flight.empty() ||
      uniform_stores_.ReadsBack(access, event.time)) {
    return false;
  }
  const Regions regions =
      block_.history.RecordAgain(event, access, !block_.order.WavesAgree());
  if (regions == 0) return false;
  if (!block_.writes.AreWhole(regions)) NoteBytes(access);
  NotePlain(access, event);
  return true;
}

[[gnu::noinline]] bool BlockChecker::FollowStreak(const Access& access) {
  if (!access.all_lanes || !IsPlain(access)) return false;
  const AccessRecord event = RecordOf(access);
  FootprintRecorder::Trail& trail = TrailOf(access);
  BufferState& buffer = trail.state();
  if (!trail.streak().Takes(access) || !block_.order.WavesAgree() ||
      uniform_stores_.ReadsBack(access, event.time)) {
    return false;
  }
  if (Writes(event.mode())) {
    EnterStoreGate();
    cluster_.global.BeforeAccess(buffer, event.mode());
  }
  if (!buffer.transfers.empty() ||
      !buffer.history.RecordAgain(trail.streak().bookmark, event, access,
                                  placed_, [&] { FindRacesLate(access); })) {
    return false;
  }
  if (!worker_->footprint.AddAgain(trail, access.affine->base)) {
    NoteBytes(access);
  }
  NotePlain(access, event);
  return true;
}

[[gnu::always_inline]] inline void BlockChecker::NotePlain(
    const Access& access, const AccessRecord& event) {
  if (uses_) uses_->OnAccess(access, event);
  if (event.mode() == Mode::kWrite) uniform_stores_.Add(access, event.time);
}

inline void BlockChecker::EnterStoreGate() {
  if (!std::exchange(in_store_gate_, true)) {
    launch_.stores.Enter(worker_->number);
  }
}

[[gnu::noinline]] void BlockChecker::NoteBytes(const Access& access) {
  NoteBytes(access, RecordOf(access), worker_->patterns.Build(access));
}

[[gnu::noinline]] void BlockChecker::FindRacesLate(const Access& access) {
  const AccessRecord event = RecordOf(access);
  TrailOf(access).state().history.RecordLate(
      event, worker_->patterns.Build(access), &block_.order,
      {worker_->number, worker_->arena, worker_->conflicts});
  if (!worker_->conflicts.empty()) ReportConflicts(access, event);
}

[[gnu::noinline]] void BlockChecker::Dispatch(const Access& access) {
  if (access.buffer == nullptr && !deferred_.empty()) {
    deferred_.Flush(block_.order.block(), worker_->patterns,
                    [&](const AccessRecord& read, const Pattern& pattern) {
                      block_.history.Record(read, pattern, &block_.order,
                                            worker_->conflicts);
                    });
  }
  const AccessRecord event = RecordOf(access);
  if (access.site->strong) {
    BeforeAtomic(access, event);
  } else {
    Check(access, event);
  }
}

void BlockChecker::AfterAccess(const Access& access) {
  if (std::exchange(in_store_gate_, false)) {
    launch_.stores.Leave(worker_->number);
  }
  if (IsHostVisible(access)) {
    launch_.external_order.AfterAccess(access, worker_->patterns);
  }
  if (!access.site->strong) return;
  const AccessRecord event = RecordOf(access);
  if (event.observes()) AfterObserving(access, event);
  released_.reset();
  atomics_ = {};
}

void BlockChecker::OnBlockBarrier() {
  SyncObserver::OnBlockBarrier();
  deferred_.Clear();
  if (uses_) uses_->OnBarrier();
  if (read_flag_) launch_.traffic.Note(Acquired::kByBarrier);
}

void BlockChecker::OnFence(const LaneMask& lanes, Ordering ordering) {
  SyncObserver::OnFence(lanes, ordering);
  launch_.traffic.Note(ordering);
}

void BlockChecker::OnGate(uint32_t gate, const LaneMask& lanes,
                          const LaneMask* condition) {
  if (uses_) uses_->gates().Pass(gate, lanes, condition);
}

void BlockChecker::OnPause() {
  if (uses_) uses_->OnPause();
}

void BlockChecker::OnResume(uint32_t worker) {
  worker_ = &launch_.WorkerAt(worker);
  cluster_.global.OnResume(*worker_);
}

void BlockChecker::OnEnd() {
  if (uses_) uses_->OnEnd();
  idle_.store(true, std::memory_order_release);
}

[[gnu::always_inline]] inline AccessRecord BlockChecker::RecordOf(
    const Access& access) const {
  const AccessSite& site = *access.site;
  const bool observes = site.strong && site.kind != AccessKind::kStore &&
                        site.result_used &&
                        access.completion == Completion::kNone;
  return AccessRecord(block_.order.block(), block_.order.now(), site.id,
                      ModeOf(site), observes, site.sees_word)
      .With(MannerOf(access));
}

[[gnu::always_inline]] inline FootprintRecorder::Trail& BlockChecker::TrailOf(
    const Access& access) {
  return worker_->footprint.TrailOf(access.site->id, *access.buffer);
}

Flags& BlockChecker::FlagsOf(const Access& access) {
  return access.buffer != nullptr ? TrailOf(access).state().flags
                                  : cluster_.block(access.rank).flags;
}

void BlockChecker::BeforeAtomic(const Access& access,
                                const AccessRecord& event) {
  const bool releases = access.site->release || block_.order.has_fenced();
  // An acquire whose result goes unused may have met anything, so all that it
  // is sure to acquire is what its thread has read from the flag before.
  const bool acquires_again =
      access.site->acquire && !event.observes() && read_flag_;
  if (acquires_again) launch_.traffic.Note(OrderingOf(*access.site));
  if (access.buffer != nullptr && Writes(event.mode()) && releases) {
    launch_.traffic.Note({access.site->scope, false, access.site->release});
    ReleaseExternally(access);
    // A release also covers what the access itself acquires.
    if (access.site->release && (event.observes() || acquires_again)) {
      released_.reset();
    }
    if (IsHostVisible(access)) launch_.before_release_to_host();
  }
  const bool mirrored =
      IsHostVisible(access) &&
      launch_.external_order.BeforeAtomic(*access.buffer, Writes(event.mode()));
  // An update whose result goes unused, by threads with nothing to release, is
  // the common atomic. It neither releases nor acquires.
  if (!event.observes() && !IsStore(event.mode()) && !releases && !mirrored &&
      !acquires_again) {
    Check(access, event);
    return;
  }
  if (access.buffer != nullptr && launch_.info.workers > 1) {
    atomics_ = std::unique_lock(TrailOf(access).state().atomics);
  }
  // The others are judged by what they turn out to have read.
  if (event.observes()) return;
  if (acquires_again) AcquireAgain(access);
  Check(access, event);
  if (Writes(event.mode())) Release(access, *access.lanes);
}

void BlockChecker::ReleaseExternally(const Access& access) {
  ThreadOrder& order = block_.order;
  // Group by group, since a join of unrelated clocks visits all their blocks.
  for (LaneMask rest = *access.lanes; !rest.empty();) {
    const LaneMask part = rest & order.SharingClock(rest.Lowest());
    rest -= part;
    Released released = order.Release(part, OrderingOf(*access.site));
    launch_.external_order.Release(released[Reach::kDevice]);
    if (part == *access.lanes) released_ = std::move(released);
  }
}

void BlockChecker::AfterObserving(const Access& access,
                                  const AccessRecord& event) {
  PatternBuilder& patterns = worker_->patterns;
  const Pattern all = patterns.Build(access);
  NoteBytes(access, event, all);
  if (!Writes(event.mode())) {
    Acquire(access);
    FindRaces(access, event, all);
    return;
  }
  const LaneMask& wrote = access.swapped ? *access.swapped : *access.lanes;
  // What it acquires from nearby, it may release further.
  if (access.site->acquire && FlagsOf(access).has_narrow()) Acquire(access);
  Release(access, wrote);
  Acquire(access);
  FindRaces(access, event, patterns.BuildInOrder(access, wrote));
  if (wrote == *access.lanes) return;
  const AccessRecord failed(event.block, event.time, event.site(),
                            Mode::kAtomicRead,
                            /*observes=*/true, event.sees_word());
  FindRaces(access, failed.With(event.manner()),
            patterns.BuildInOrder(access, *access.lanes - wrote));
}

void BlockChecker::Release(const Access& access, const LaneMask& lanes) {
  Flags& flags = FlagsOf(access);
  // An exchange whose result goes unused comes as a store, but passes on what
  // others have released.
  const bool is_store =
      access.site->kind == AccessKind::kStore && access.site->result_used;
  if (!access.site->release && !block_.order.has_fenced() &&
      (!is_store || flags.empty())) {
    return;
  }
  // The order of updates makes no difference to a flag.
  ForEachLocation(
      access, lanes, worker_->patterns,
      [&](ByteRange bytes, const LaneMask& writers) {
        const Released released =
            released_ && writers == *access.lanes
                ? *released_
                : block_.order.Release(writers, OrderingOf(*access.site));
        const Flags::Party party{block_.order, writers, access.site->release};
        if (is_store) {
          flags.Store(bytes, party, released);
        } else {
          flags.Update(bytes, party, released);
        }
        if (access.buffer != nullptr && !released[Reach::kDevice].empty()) {
          worker_->footprint.AddReleased(TrailOf(access), bytes);
        }
      },
      /*any_order=*/!is_store);
}

void BlockChecker::Acquire(const Access& access) {
  read_flag_ = true;
  launch_.traffic.Note({access.site->scope, access.site->acquire, false});
  if (access.buffer != nullptr &&
      launch_.external_order.Reaches(*access.buffer)) {
    block_.order.Receive(*access.lanes, {ThreadClock::External()});
  }
  Flags& flags = FlagsOf(access);
  if (flags.empty()) return;
  ForEachLocation(
      access, *access.lanes, worker_->patterns,
      [&](ByteRange bytes, const LaneMask& readers) {
        block_.order.Acquire(
            readers,
            flags.Read(bytes, {block_.order, readers, access.site->acquire}),
            OrderingOf(*access.site));
      });
}

void BlockChecker::AcquireAgain(const Access& access) {
  const Flags& flags = FlagsOf(access);
  if (flags.empty()) return;
  ForEachLocation(access, *access.lanes, worker_->patterns,
                  [&](ByteRange bytes, const LaneMask& readers) {
                    block_.order.Acquire(
                        readers, flags.Reread(bytes, {block_.order, readers}),
                        OrderingOf(*access.site));
                  });
}

[[gnu::flatten]] void BlockChecker::Check(const Access& access,
                                          const AccessRecord& event) {
  Pattern pattern = worker_->patterns.Build(access);
  NoteBytes(access, event, pattern);
  if (event.mode() == Mode::kRead && !access.site->read_only &&
      uniform_stores_.ReadsBack(access, event.time)) {
    return;
  }
  NotePlain(access, event);
  if (IsStore(event.mode())) {
    pattern.every_thread = pattern.Repeats() && !StoresOneValue(access);
    if (access.buffer != nullptr) EnterStoreGate();
  }
  pattern.every_thread |= !block_.order.WavesAgree();
  FindRaces(access, event, pattern);
  if (access.completion != Completion::kNone) {
    OnIssue(access, event, worker_->patterns,
            access.buffer != nullptr ? &TrailOf(access).state() : nullptr);
  }
}

void BlockChecker::NoteBytes(const Access& access, const AccessRecord& event,
                             const Pattern& pattern) {
  if (access.buffer != nullptr) {
    FootprintRecorder::Trail& trail = TrailOf(access);
    if (access.site->scope != MemoryScope::kSystem) trail.set_within_device();
    const Mode mode =
        access.site->only_reads ? Mode::kAtomicRead : event.mode();
    if (!worker_->footprint.Add(trail, mode, pattern)) return;
  } else {
    SharedWrites& writes = cluster_.block(access.rank).writes;
    if (IsStore(event.mode())) return writes.OnWrite(pattern);
    if (!writes.HasUnwritten(pattern)) return;
  }
  definedness_.OnUndefinedRead(access, pattern, worker_->patterns);
}

void BlockChecker::FindRaces(const Access& access, const AccessRecord& event,
                             const Pattern& pattern) {
  std::vector<Conflict>& conflicts = worker_->conflicts;
  // Where threads store to the same bytes, the pattern depends on the values.
  const auto may_recur = [&] {
    return IsPlain(access) && !(IsStore(event.mode()) && pattern.Repeats());
  };
  if (access.buffer != nullptr) {
    BufferState& buffer = TrailOf(access).state();
    cluster_.global.BeforeAccess(buffer, event.mode());
    buffer.transfers.Check(event, pattern, conflicts);
    AccessLog::Bookmark bookmark;
    buffer.history.Record(
        event, pattern, &block_.order,
        {worker_->number, worker_->arena, conflicts,
         access.completion != Completion::kNone,
         access.completion == Completion::kNone ? &access : nullptr, &placed_,
         &bookmark});
    if (bookmark.log != nullptr && access.all_lanes && may_recur()) {
      TrailOf(access).streak().Begin(access, pattern, bookmark);
    }
    if (access.completion != Completion::kNone) {
      CheckBufferProxy(access, event, pattern, buffer, worker_->arena);
    }
  } else {
    BlockState& owner = cluster_.block(access.rank);
    OnSharedAccess(access, event, pattern);
    if (!owner.in_flight.empty()) {
      owner.in_flight.Check(event, pattern, conflicts);
    }
    owner.history.Record(event, pattern, &block_.order, conflicts);
    if (may_recur()) owner.history.KeepOriginal(access, pattern);
  }
  if (!conflicts.empty()) ReportConflicts(access, event);
}

[[gnu::noinline]] void BlockChecker::ReportConflicts(
    const Access& access, const AccessRecord& event) {
  std::vector<Conflict>& conflicts = worker_->conflicts;
  if (IsStore(event.mode())) {
    RemoveEqualStores(access, worker_->patterns, conflicts);
  }
  if (conflicts.empty()) return;
  if (uses_) uses_->AddOtherReaders(access, event, conflicts);
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    return !conflict.in_flight &&
           block_.order.AcquiredExternally(conflict.later.thread) &&
           launch_.external_order.Holds(conflict.earlier.event,
                                        conflict.earlier.thread);
  });
  for (Conflict& conflict : conflicts) {
    if (conflict.in_flight) continue;
    conflict.diagnosis = Diagnose(conflict, block_.order, read_flag_);
  }
  // A load has its value by the time of a shuffle, as gpu.all_reduce expects.
  std::erase_if(conflicts, [](const Conflict& conflict) {
    return conflict.diagnosis.lack == Diagnosis::Lack::kWaveBarrier &&
           !Writes(conflict.earlier.event.mode());
  });
  // This is how NVIDIA's pipelines free a stage for another block's copy.
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    return conflict.diagnosis.warning &&
           conflict.diagnosis.distance == Reach::kCluster &&
           (access.completion != Completion::kNone ||
            conflict.earlier.thread == block_.order.copy_engine());
  });
  if (in_store_gate_ && !conflicts.empty() && launch_.info.workers > 1) {
    if (launch_.stores.AwaitOthers(worker_->number)) {
      RemoveEqualStores(access, worker_->patterns, conflicts);
    } else {
      // The worker that goes on waiting will judge these.
      std::erase_if(conflicts, [&](const Conflict& conflict) {
        return IsStore(conflict.earlier.event.mode()) &&
               conflict.earlier.event.block != event.block;
      });
    }
  }
  if (launch_.racing_loads) {
    launch_.racing_loads->Sift(access.buffer, conflicts);
  }
  if (!conflicts.empty()) launch_.bugs.AddRaces(access.buffer, conflicts);
  conflicts.clear();
}

}  // namespace mgpu::sim::kernel
