#include "sim/check/kernel/history/shared_history.h"

#include <span>
#include <utility>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

constexpr size_t kLogBytes = size_t{256} << 10;
constexpr size_t kShortLog = 16;  // Entries that are quick to go through.
constexpr int64_t kTouchBytes = int64_t{16} << 20;

}  // namespace

SharedHistory::SharedHistory(const SharedLayout& layout, bool long_lived)
    : layout_(layout),
      long_lived_(long_lived),
      log_(kLogBytes),
      owners_(layout.lines()),
      budget_(kTouchBytes) {}

void SharedHistory::Record(const AccessRecord& event, const Pattern& pattern,
                           const ThreadOrder* order,
                           std::vector<Conflict>& conflicts) {
  const Regions regions = layout_.RegionsOf(pattern.hull);
  const bool alone = Claim(event, pattern, regions);
  if (!long_lived_ && !event.observes() &&
      (alone || order == nullptr ||
       ((regions & in_lines_) == 0 && !log_.full() &&
        FitsLog(event, pattern)))) {
    if (!log_.full()) {
      log_.Append(event, pattern, log_arena_);
      logged_ |= regions;
      return;
    }
    if (!IsStore(event.mode())) {
      dropped_ |= regions;
      return;
    }
  }
  if (!alone && (regions & dropped_) != 0) {
    NoteUnchecked(
        "races with some reads and atomics of shared memory, because there "
        "were too many between two barriers to log");
  }
  if ((regions & logged_) != 0) {
    const Recording moving{nullptr, conflicts, line_arena_, budget_};
    log_.ForEach([&](const AccessRecord& logged, const Pattern& its_pattern) {
      RecordByLine(logged, its_pattern, moving);
    });
    in_lines_ |= logged_;
    ClearLog();
  }
  RecordByLine(event, pattern, {order, conflicts, line_arena_, budget_});
  in_lines_ |= regions;
}

void SharedHistory::Clear() {
  read_ = updated_ = stored_ = dropped_ = 0;
  update_sizes_ = 0;
  ClearLog();
  const uint32_t count = layout_.region_lines();
  for (uint32_t region : SetBits(std::exchange(in_lines_, 0))) {
    for (LineHistory& line : std::span(&lines_[region * count], count)) {
      line.Clear();
    }
  }
}

bool SharedHistory::Claim(const AccessRecord& event, const Pattern& pattern,
                          Regions regions) {
  if (IsStore(event.mode())) {
    const Regions taken = read_ | updated_ | stored_;
    stored_ |= regions;
    return (regions & taken) == 0 && pattern.IsDisjoint();
  }
  const bool updates = Writes(event.mode());
  const bool updated = (regions & updated_) != 0;
  (updates ? updated_ : read_) |= regions;
  if (updates) {
    update_sizes_ |= 1U << event.manner().size & ~1U;
    if (updated && (update_sizes_ & (update_sizes_ - 1)) != 0) return false;
  }
  return (regions & (stored_ | (updates ? read_ : updated_))) == 0;
}

bool SharedHistory::FitsLog(const AccessRecord& event, const Pattern& pattern) {
  if (in_owners_ == 0 && log_.count() <= kShortLog) {
    bool agrees = !IsStore(event.mode()) || pattern.IsDisjoint();
    bool sparse = pattern.IsSparse();
    log_.ForEach([&](const AccessRecord& logged, const Pattern& other) {
      if (Conflicts(logged, event, Reach::kBlock) &&
          !pattern.AgreesWith(other)) {
        agrees = false;
        sparse |= other.IsSparse();
      }
    });
    if (agrees || !sparse) return agrees;
  } else if (in_owners_ == 0 && !pattern.IsSparse()) {
    return false;
  }
  log_.ForEach(
      [&](const AccessRecord& logged, const Pattern& other) {
        owners_.Add(other, Writes(logged.mode()));
      },
      log_.count() - in_owners_);
  const bool fits = owners_.Add(pattern, Writes(event.mode()));
  in_owners_ = log_.count() + (fits ? 1 : 0);
  return fits;
}

void SharedHistory::ClearLog() {
  logged_ = 0;
  log_.Clear();
  log_arena_.Rewind();
  owners_.Clear();
  in_owners_ = 0;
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
