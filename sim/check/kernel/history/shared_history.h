// The accesses to one block's shared memory since its last barrier.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/cell_owners.h"
#include "sim/check/kernel/history/first_block.h"
#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/saved_access.h"
#include "sim/check/kernel/history/shared_layout.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

// An access just goes to a log if a quick test shows that it cannot race. There
// are three, the cheapest first: by coarse regions, by comparing patterns, and
// by cells. When they all fail, the log moves into a history for each line.
// An access needs not even the log while its block does as the first did.
class SharedHistory {
 public:
  // `long_lived` says that other blocks access it too, and its own barriers
  // clear nothing.
  SharedHistory(const SharedLayout& layout, bool long_lived);

  // Adds to `conflicts` those of the event with earlier ones. Without an
  // `order`, it is the end of a transfer, and is only remembered.
  void Record(const AccessRecord& event, const Pattern& pattern,
              const ThreadOrder* order, std::vector<Conflict>& conflicts) {
    const Regions regions = layout_.RegionsOf(pattern.hull);
    const bool alone = Claim(event, pattern, regions);
    if (order != nullptr && first_block_.Follow(event, pattern)) return;
    if (first_block_.in_use()) {
      RecordAndTeach(event, pattern, alone, order, conflicts);
    } else if (alone && order != nullptr && !long_lived_ && !event.observes() &&
               log_bytes_ < capacity_) {
      Log(event, pattern, regions);
    } else {
      RecordOtherwise(event, pattern, alone, order, conflicts);
    }
  }
  // Follows the `Record` of an affine access, whose pattern depends on no
  // value.
  void KeepOriginal(const Access& access, const Pattern& pattern) {
    if (!first_block_.recording()) return;
    first_block_.KeepOriginal(access, layout_.RegionsOf(pattern.hull));
  }
  // Like `Record`, if the first block made just this plain, affine access here.
  // Returns its regions, or else 0.
  Regions RecordAgain(const AccessRecord& event, const Access& access,
                      bool every_thread) {
    const FirstBlock::Original* original =
        first_block_.FollowOriginal(event, access, every_thread);
    if (original == nullptr) return 0;
    (Writes(event.mode()) ? stored_ : read_) |= original->regions;
    return original->regions;
  }
  // Whether a read there would race with nothing so far.
  bool IsOnlyRead(Regions regions) const {
    return (regions & (stored_ | updated_)) == 0;
  }
  void BeginBlock();
  // Of `block`, whose memory this is.
  void OnBarrier(uint32_t block);
  // Comes after `order` has heard of it.
  void OnWaveSync(const ThreadOrder& order, const LaneMask& lanes);
  // Drops what happens before all that the cluster's threads do next.
  void Forget(const ThreadOrder& order);

 private:
  struct Entry {
    Entry(const AccessRecord& event, const Pattern& pattern, Regions where,
          Arena& arena)
        : access(event, pattern, arena), regions(where) {}

    size_t bytes() const { return sizeof(Entry) + access.array_bytes(); }

    SavedAccess access;
    Regions regions;
    CellOwners::Serial serial = 0;  // 0 unless it is in `cells_`.
    bool supersedes = false;        // As for `CellOwners::Assume`.
    bool observed = false;  // Later entries have observed it all, or repeat it.
  };

  // Notes the event's regions. Returns whether they show that it cannot race.
  bool Claim(const AccessRecord& event, const Pattern& pattern,
             Regions regions) {
    if (event.mode() != Mode::kRead) return ClaimOther(event, pattern, regions);
    read_ |= regions;
    return IsOnlyRead(regions);
  }
  bool ClaimOther(const AccessRecord& event, const Pattern& pattern,
                  Regions regions);
  // `serial` is the access's number in `cells_`, if it is there.
  Entry& Log(const AccessRecord& event, const Pattern& pattern, Regions regions,
             CellOwners::Serial serial = 0) {
    Entry& entry = log_.emplace_back(event, pattern, regions, arenas_[arena_]);
    entry.serial = serial;
    log_bytes_ += entry.bytes();
    (serial != 0 ? in_cells_ : not_in_cells_) |= regions;
    return entry;
  }
  // For an access that `first_block_` did not follow.
  void RecordAndTeach(const AccessRecord& event, const Pattern& pattern,
                      bool alone, const ThreadOrder* order,
                      std::vector<Conflict>& conflicts);
  void LeaveFirstBlock(uint32_t block);
  void RecordOtherwise(const AccessRecord& event, const Pattern& pattern,
                       bool alone, const ThreadOrder* order,
                       std::vector<Conflict>& conflicts);
  // Logs the event and returns true, if it races with nothing in the log.
  bool TryToLog(const AccessRecord& event, const Pattern& pattern,
                Regions regions, const ThreadOrder& order);
  // Whether it may be logged, where other blocks' accesses are too.
  bool FitsClusterLog(const AccessRecord& event, const Pattern& pattern,
                      bool alone, const ThreadOrder& order) const;
  // Makes the entries `settled_`, if they are all of `block`.
  void Settle(uint32_t block);
  // Drops the entries that a later one repeats.
  void DropRepeats();
  // Adds to `cells_` the entries that may conflict with an access.
  bool FillCells();
  bool CanCompact() const { return in_cells_ != 0 || has_observers_; }
  // Drops the entries that later ones supersede. Returns whether there is room.
  bool MakeRoom();
  // Keeps the entries that are `needed`, and frees the others' memory.
  template <typename Needed>
  void Compact(Needed needed);
  void MoveLog(std::vector<Conflict>& conflicts);
  void Clear();
  void ClearLog();
  void ClearLines();
  void RecordByLine(const AccessRecord& event, const Pattern& pattern,
                    const Recording& recording);

  const SharedLayout layout_;
  const bool long_lived_;
  FirstBlock first_block_;

  Regions read_ = 0;
  Regions polled_ = 0;  // By atomic reads.
  Regions updated_ = 0;
  Regions stored_ = 0;
  // A bit for each `Manner::size` but 0.
  uint32_t poll_sizes_ = 0;
  uint32_t update_sizes_ = 0;

  std::vector<Entry> log_;  // Oldest first.
  // In a cluster, so many of its first entries are the owner's and lie before
  // its barrier. They need claim no regions, since the last stands for them
  // all.
  size_t settled_ = 0;
  size_t log_bytes_ = 0;
  size_t capacity_;
  std::array<Arena, 2> arenas_;
  uint32_t arena_ = 0;  // The one in use.
  // Of the log's entries.
  Regions in_cells_ = 0;
  Regions not_in_cells_ = 0;
  bool has_observers_ = false;
  CellOwners cells_;
  Regions dropped_ = 0;  // Where an access found the log full.

  Regions in_lines_ = 0;
  Time latest_elsewhere_ = 0;  // Of what is in lines, or was dropped.
  Arena line_arena_;
  int64_t budget_;
  std::vector<LineHistory> lines_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_SHARED_HISTORY_H_
