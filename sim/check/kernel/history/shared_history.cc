#include "sim/check/kernel/history/shared_history.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "runtime/report/output.h"
#include "sim/check/kernel/history/later_accesses.h"

namespace mgpu::sim::kernel {
namespace {

constexpr size_t kLogBytes = size_t{256} << 10;
// The log grows up to this for the accesses that are the latest to some cell.
constexpr size_t kLongestLogBytes = size_t{8} << 20;
constexpr size_t kShortLog = 16;  // Entries that are quick to go through.
constexpr size_t kShortClusterLog = 64;  // It has no cells to fall back on.
constexpr int64_t kTouchBytes = int64_t{16} << 20;

}  // namespace

SharedHistory::SharedHistory(const SharedLayout& layout, bool long_lived)
    : layout_(layout),
      long_lived_(long_lived),
      capacity_(kLogBytes),
      cells_(layout.lines() * kLineBytes),
      budget_(kTouchBytes) {}

void SharedHistory::BeginBlock() {
  Clear();
  if (!long_lived_) first_block_.BeginBlock();
}

void SharedHistory::OnBarrier(uint32_t block) {
  if (long_lived_) return Settle(block);
  Clear();
  first_block_.BeginPhase();
}

void SharedHistory::OnWaveSync(const ThreadOrder& order,
                               const LaneMask& lanes) {
  if (first_block_.recording()) {
    first_block_.RecordWaveSync(order.now(), lanes);
  } else if (!first_block_.FollowWaveSync(order.now(), lanes)) {
    LeaveFirstBlock(order.block());
  }
}

void SharedHistory::RecordAndTeach(const AccessRecord& event,
                                   const Pattern& pattern, bool alone,
                                   const ThreadOrder* order,
                                   std::vector<Conflict>& conflicts) {
  // Another block may not get the order that this one has from messages.
  if (order == nullptr || order->has_received() || IsAtomic(event.mode()) ||
      !first_block_.recording()) {
    LeaveFirstBlock(event.block);
  }
  RecordOtherwise(event, pattern, alone, order, conflicts);
  if ((in_lines_ | dropped_) != 0) LeaveFirstBlock(event.block);
  if (first_block_.recording()) first_block_.Record(event, pattern);
}

void SharedHistory::LeaveFirstBlock(uint32_t block) {
  first_block_.Leave(
      block, [&](const AccessRecord& event, const Pattern& pattern) {
        Log(event, pattern, layout_.RegionsOf(pattern.hull)).supersedes = true;
      });
}

void SharedHistory::Clear() {
  read_ = polled_ = updated_ = stored_ = 0;
  poll_sizes_ = update_sizes_ = 0;
  if (!log_.empty()) ClearLog();
  if ((in_lines_ | dropped_) != 0) ClearLines();
}

void SharedHistory::Forget(const ThreadOrder& order) {
  LeaveFirstBlock(order.block());
  const auto is_past = [&](const AccessRecord& event) {
    return std::ranges::all_of(order.peers(), [&](const ThreadOrder* peer) {
      return peer->BeforeAll(event);
    });
  };
  if (std::ranges::all_of(order.peers(), [&](const ThreadOrder* peer) {
        return is_past({peer->block(), latest_elsewhere_, 0, {}, false});
      })) {
    ClearLines();
  }
  const auto needed = [&](const Entry& entry) {
    const AccessRecord& event = entry.access.event();
    const std::span<const Tile> tiles = entry.access.pattern().tiles;
    return !tiles.empty() && tiles[0].thread == order.copy_engine()
               ? !order.BeforeAll(event, order.copy_engine())
               : !is_past(event);
  };
  // An entry that observes hides earlier ones, and so must not go before them.
  if (std::ranges::none_of(log_, needed)) {
    ClearLog();
  } else if (!has_observers_ && !std::ranges::all_of(log_, needed)) {
    Compact(needed);
  }
  const Regions elsewhere = in_lines_ | dropped_;
  read_ &= elsewhere;
  polled_ &= elsewhere;
  updated_ &= elsewhere;
  stored_ &= elsewhere;
  for (const Entry& entry : log_) {
    const Mode mode = entry.access.event().mode();
    Regions& claimed = IsStore(mode)    ? stored_
                       : Writes(mode)   ? updated_
                       : IsAtomic(mode) ? polled_
                                        : read_;
    claimed |= entry.regions;
  }
}

bool SharedHistory::ClaimOther(const AccessRecord& event,
                               const Pattern& pattern, Regions regions) {
  if (IsStore(event.mode())) {
    const Regions taken = read_ | polled_ | updated_ | stored_;
    stored_ |= regions;
    return (regions & taken) == 0 && pattern.IsDisjoint();
  }
  const bool updates = Writes(event.mode());
  const uint32_t size = 1U << event.manner().size & ~1U;
  uint32_t sizes = size;
  if ((regions & updated_) != 0) sizes |= update_sizes_;
  if (updates && (regions & polled_) != 0) sizes |= poll_sizes_;
  (updates ? updated_ : polled_) |= regions;
  (updates ? update_sizes_ : poll_sizes_) |= size;
  return (sizes & (sizes - 1)) == 0 &&
         (regions & (stored_ | (updates ? read_ : 0))) == 0;
}

void SharedHistory::RecordOtherwise(const AccessRecord& event,
                                    const Pattern& pattern, bool alone,
                                    const ThreadOrder* order,
                                    std::vector<Conflict>& conflicts) {
  const Regions regions = layout_.RegionsOf(pattern.hull);
  if (long_lived_ && order != nullptr &&
      FitsClusterLog(event, pattern, alone, *order)) {
    Log(event, pattern, regions);
    return;
  }
  // One that observes must meet the atomic writes so far, wherever they are.
  if (!long_lived_ &&
      (!event.observes() || (alone && (regions & in_lines_) == 0))) {
    const bool room = log_bytes_ < capacity_ || MakeRoom();
    if (!alone && order != nullptr) {
      if (room && (regions & (in_lines_ | dropped_)) == 0 &&
          TryToLog(event, pattern, regions, *order)) {
        return;
      }
    } else if (room) {
      Log(event, pattern, regions).supersedes = order == nullptr;
      has_observers_ |= event.observes();
      return;
    } else if (!IsStore(event.mode()) && !event.observes() && !CanCompact()) {
      dropped_ |= regions;
      latest_elsewhere_ = std::max(latest_elsewhere_, event.time);
      return;
    }
  }
  if (!alone && (regions & dropped_) != 0) {
    NoteUnchecked(
        "races with some reads and atomics of shared memory, because there "
        "were too many between two barriers to log");
  }
  if ((regions & (in_cells_ | not_in_cells_)) != 0 ||
      (CanCompact() && log_bytes_ >= capacity_)) {
    MoveLog(conflicts);
  }
  RecordByLine(event, pattern, {order, conflicts, line_arena_, budget_});
  in_lines_ |= regions;
  latest_elsewhere_ = std::max(latest_elsewhere_, event.time);
}

bool SharedHistory::TryToLog(const AccessRecord& event, const Pattern& pattern,
                             Regions regions, const ThreadOrder& order) {
  const auto agrees = [&](const Entry& entry) {
    return (entry.regions & regions) == 0 ||
           !Conflicts(entry.access.event(), event, Reach::kBlock) ||
           pattern.AgreesWith(entry.access.pattern());
  };
  if ((regions & in_cells_) == 0 && log_.size() <= kShortLog &&
      (!IsStore(event.mode()) || pattern.IsDisjoint()) &&
      std::ranges::all_of(log_, agrees)) {
    Log(event, pattern, regions);
    return true;
  }
  if ((IsOnlyRead(regions & not_in_cells_) || FillCells()) &&
      cells_.Check(event, pattern, order)) {
    Log(event, pattern, regions, cells_.latest());
    return true;
  }
  // The cells mean nothing now, so this has the log moved, which clears them.
  in_cells_ |= regions;
  return false;
}

bool SharedHistory::FitsClusterLog(const AccessRecord& event,
                                   const Pattern& pattern, bool alone,
                                   const ThreadOrder& order) const {
  const Regions regions = layout_.RegionsOf(pattern.hull);
  if (event.observes() || event.manner().reach == Reach::kBlock ||
      (regions & in_lines_) != 0 || log_bytes_ >= capacity_ ||
      (settled_ != 0 && !order.BeforeAll(log_[settled_ - 1].access.event()))) {
    return false;
  }
  const auto agrees = [&](const Entry& entry) {
    const AccessRecord& old = entry.access.event();
    return (entry.regions & regions) == 0 ||
           !Conflicts(old, event, Reach::kCluster) || order.BeforeAll(old) ||
           (old.block == event.block &&
            pattern.AgreesWith(entry.access.pattern()));
  };
  const auto recent = std::span(log_).subspan(settled_);
  return alone || (recent.size() <= kShortClusterLog &&
                   (!IsStore(event.mode()) || pattern.IsDisjoint()) &&
                   std::ranges::all_of(recent, agrees));
}

void SharedHistory::Settle(uint32_t block) {
  for (const Entry& entry : std::span(log_).subspan(settled_)) {
    if (entry.access.event().block != block) return;
  }
  if (log_bytes_ >= capacity_ / 2 && capacity_ < kLongestLogBytes)
    DropRepeats();
  settled_ = log_.size();
  read_ = polled_ = updated_ = stored_ = 0;
}

void SharedHistory::DropRepeats() {
  // By site and first byte.
  std::map<std::pair<uint32_t, uint64_t>, const SavedAccess*> latest;
  for (Entry& entry : std::views::reverse(log_)) {
    const AccessRecord& event = entry.access.event();
    const Pattern pattern = entry.access.pattern();
    const auto [later, is_new] =
        latest.try_emplace({event.site(), pattern.hull.begin}, &entry.access);
    entry.observed = !is_new && event.IsRepeatOf(later->second->event()) &&
                     pattern.Equals(later->second->pattern());
  }
  Compact([](const Entry& entry) { return !entry.observed; });
  capacity_ = std::max(kLogBytes, 4 * log_bytes_);
}

bool SharedHistory::FillCells() {
  not_in_cells_ = 0;
  for (Entry& entry : log_) {
    if (entry.serial != 0) continue;
    if (IsOnlyRead(entry.regions)) {
      not_in_cells_ |= entry.regions;
      continue;
    }
    if (!cells_.Assume(entry.access.event(), entry.access.pattern(),
                       entry.supersedes)) {
      return false;
    }
    entry.serial = cells_.latest();
    in_cells_ |= entry.regions;
  }
  return true;
}

bool SharedHistory::MakeRoom() {
  if (!CanCompact() || capacity_ >= kLongestLogBytes) return false;
  LaterAccesses later(layout_.lines());
  for (auto at = log_.rbegin(); has_observers_ && at != log_.rend(); ++at) {
    const AccessRecord& event = at->access.event();
    at->observed =
        IsAtomic(event.mode()) && later.AddAtomic(event, at->access.pattern());
  }
  // Other reads have the same room as they would in a log without cells.
  size_t other_bytes = 0;
  Compact([&](const Entry& entry) {
    const AccessRecord& event = entry.access.event();
    if (entry.serial != 0) {
      return !cells_.IsSuperseded(event, entry.access.pattern(), entry.serial);
    }
    if (Writes(event.mode())) return !entry.observed;
    if (!entry.observed) {
      if (event.observes() || !IsOnlyRead(entry.regions)) return true;
      other_bytes += entry.bytes();
      if (other_bytes <= kLogBytes) return true;
    }
    dropped_ |= entry.regions;
    latest_elsewhere_ = std::max(latest_elsewhere_, event.time);
    return false;
  });
  capacity_ = std::max(kLogBytes, 4 * log_bytes_);
  return true;
}

template <typename Needed>
void SharedHistory::Compact(Needed needed) {
  arena_ ^= 1;
  settled_ = log_bytes_ = in_cells_ = not_in_cells_ = 0;
  size_t kept = 0;
  for (Entry entry : log_) {
    if (!needed(entry)) continue;
    entry.access = SavedAccess(entry.access.event(), entry.access.pattern(),
                               arenas_[arena_]);
    log_bytes_ += entry.bytes();
    (entry.serial != 0 ? in_cells_ : not_in_cells_) |= entry.regions;
    log_[kept++] = entry;
  }
  log_.erase(log_.begin() + kept, log_.end());
  arenas_[arena_ ^ 1].Rewind();
  if (in_cells_ == 0) cells_.Clear();
}

void SharedHistory::MoveLog(std::vector<Conflict>& conflicts) {
  const Recording moving{nullptr, conflicts, line_arena_, budget_};
  lines_.resize(layout_.lines());
  std::optional<LaterAccesses> later;
  if (has_observers_ ||
      (!log_.empty() &&
       log_.front().access.event().time != log_.back().access.event().time)) {
    later.emplace(layout_.lines());
  }
  for (auto entry = log_.rbegin(); entry != log_.rend(); ++entry) {
    const AccessRecord& event = entry->access.event();
    const Pattern pattern = entry->access.pattern();
    if (!later || event.mode() == Mode::kRead) {
      RecordByLine(event, pattern, moving);
    } else {
      for (const auto& [line, touch] : later->Add(event, pattern)) {
        lines_[line].Record(line, touch.mask, event, touch.owners, moving);
      }
    }
    in_lines_ |= entry->regions;
  }
  ClearLog();
}

void SharedHistory::ClearLog() {
  log_.clear();
  settled_ = log_bytes_ = in_cells_ = not_in_cells_ = 0;
  has_observers_ = false;
  capacity_ = kLogBytes;
  arenas_[arena_].Rewind();
  cells_.Clear();
}

void SharedHistory::ClearLines() {
  dropped_ = 0;
  latest_elsewhere_ = 0;
  const uint32_t count = layout_.region_lines();
  for (uint32_t region : SetBits(std::exchange(in_lines_, 0))) {
    for (LineHistory& line : std::span(&lines_[region * count], count)) {
      line.Clear();
    }
  }
}

[[gnu::flatten]] void SharedHistory::RecordByLine(const AccessRecord& event,
                                                  const Pattern& pattern,
                                                  const Recording& recording) {
  if (lines_.empty()) lines_.resize(layout_.lines());
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    lines_[line].Record(line, mask, event, owners, recording);
  });
}

}  // namespace mgpu::sim::kernel
