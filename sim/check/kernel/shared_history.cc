#include "sim/check/kernel/shared_history.h"

#include <span>
#include <utility>

namespace mgpu::sim::kernel {
namespace {

constexpr size_t kLogBytes = size_t{256} << 10;
constexpr int64_t kTouchBytes = int64_t{16} << 20;

}  // namespace

SharedHistory::SharedHistory(const SharedLayout& layout, bool long_lived)
    : layout_(layout),
      long_lived_(long_lived),
      log_(kLogBytes),
      budget_(kTouchBytes) {}

void SharedHistory::Record(const Event& event, const Pattern& pattern,
                           const ThreadOrder* order,
                           std::vector<Conflict>& conflicts) {
  const Regions regions = layout_.RegionsOf(pattern.hull);
  if (Claim(event, pattern, regions) && !long_lived_) {
    if (!log_.full()) {
      log_.Append(event, pattern, log_arena_);
      logged_ |= regions;
      return;
    }
    if (!IsStore(event.mode)) return;
  }
  if ((regions & logged_) != 0) {
    const Recording moving{nullptr, conflicts, line_arena_, budget_};
    log_.ForEach([&](const Event& logged, const Pattern& its_pattern) {
      RecordByLine(logged, its_pattern, moving);
    });
    log_.Clear();
    log_arena_.Rewind();
    in_lines_ |= std::exchange(logged_, 0);
  }
  RecordByLine(event, pattern, {order, conflicts, line_arena_, budget_});
  in_lines_ |= regions;
}

void SharedHistory::Clear() {
  read_ = updated_ = stored_ = 0;
  if (std::exchange(logged_, 0) != 0) {
    log_.Clear();
    log_arena_.Rewind();
  }
  const uint32_t count = layout_.region_lines();
  for (uint32_t region : exec::SetBits(std::exchange(in_lines_, 0))) {
    for (LineHistory& line : std::span(&lines_[region * count], count)) {
      line.Clear();
    }
  }
}

bool SharedHistory::Claim(const Event& event, const Pattern& pattern,
                          Regions regions) {
  if (IsStore(event.mode)) {
    const Regions taken = read_ | updated_ | stored_;
    stored_ |= regions;
    return (regions & taken) == 0 && pattern.IsDisjoint();
  }
  const bool updates = Writes(event.mode);
  (updates ? updated_ : read_) |= regions;
  return (regions & (stored_ | (updates ? read_ : updated_))) == 0 &&
         !event.observes;
}

void SharedHistory::RecordByLine(const Event& event, const Pattern& pattern,
                                 const Recording& recording) {
  if (lines_.empty()) lines_.resize(layout_.lines());
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    lines_[line].Record(line, {mask, event, owners}, recording);
  });
}

}  // namespace mgpu::sim::kernel
