// Notes which bytes of which buffers one worker touches, and finds its reads of
// uninitialized ones.

#ifndef MGPU_SIM_CHECK_KERNEL_FOOTPRINT_RECORDER_H_
#define MGPU_SIM_CHECK_KERNEL_FOOTPRINT_RECORDER_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sim/check/kernel/area.h"
#include "sim/check/kernel/buffer_state.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/streak.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/footprint.h"
#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// One instruction's part in one of `BufferState::uses`.
struct SiteUse {
  BufferState* state = nullptr;
  Use use = Use::kRead;
  uint32_t site = 0;
  ByteRange hull;
  // As in `BufferFootprint::Site`.
  bool follows_releases = false;
  bool precedes_flag_reads = false;
  bool within_device = false;
  Acquired acquired = Acquired::kNothing;
};

// What all of a launch's workers have done with flags in buffers. An access
// that is ordered with such a step sees it, or is seen by it, however relaxed
// these.
struct FlagTraffic {
  // For a fence, or for the side of a flag's access that orders.
  void Note(Ordering ordering);
  void Note(Acquired now);

  std::atomic<uint64_t> releases = 0;
  std::atomic<bool> any_read = false;
  std::atomic<bool> released_to_system = false;
  std::atomic<Acquired> acquired = Acquired::kNothing;
};

class FootprintRecorder {
 public:
  // What one instruction has done to one buffer.
  class Trail {
   public:
    BufferState& state() const { return *state_; }
    Streak& streak() { return streak_; }
    void set_within_device() { within_device_ = true; }

   private:
    friend class FootprintRecorder;

    const Buffer* buffer_ = nullptr;
    BufferState* state_ = nullptr;
    uint32_t site_ = 0;
    Mode mode_ = Mode::kRead;
    Streak streak_;
    // Not yet in the state's sets. An instruction mostly goes on, in its next
    // block or iteration, where it left off, and then only this changes.
    Area open_;
    // The worker's latest trails to open an area in this buffer, by reading and
    // by writing. In an unrolled loop, the next instruction goes on from there.
    std::array<Trail*, 2>* leaders_ = nullptr;
    ByteRange hull_;  // Since the last `Collect`.
    // A table that is read or counted in at random is soon in the sets whole.
    ByteRange recorded_;
    uint64_t pieces_since_test_ = 0;
    ByteRange released_;
    uint64_t releases_before_ = 0;  // Before the first access in `hull_`.
    bool after_flag_read_ = false;
    bool within_device_ = false;
    bool released_to_system_ = false;
    Acquired acquired_ = Acquired::kNothing;
  };

  FootprintRecorder(BufferStates& states, FlagTraffic& traffic, Arena& arena)
      : states_(states), traffic_(traffic), arena_(arena) {}

  Trail& TrailOf(uint32_t site, const Buffer& buffer) {
    Trail* trail = site < latest_.size() ? latest_[site] : nullptr;
    return trail != nullptr && trail->buffer_ == &buffer
               ? *trail
               : SwitchTrail(site, buffer);
  }

  // Returns whether it reads an uninitialized byte.
  bool Add(Trail& trail, Mode mode, const Pattern& pattern);
  // Like `Add`, for the trail's streak at `offset`. Returns false, having done
  // nothing, if there is more to note than the bytes.
  bool AddAgain(Trail& trail, uint64_t offset) {
    const Area& area = trail.streak_.area;
    const uint64_t end = offset + trail.streak_.length;
    if (area.rows == 0 || trail.hull_.empty() ||
        end > trail.state_->initialized.prefix()) {
      return false;
    }
    NoteFlagReads(trail);
    trail.hull_.begin = std::min(trail.hull_.begin, offset);
    trail.hull_.end = std::max(trail.hull_.end, end);
    AddArea(trail, {offset, area.width, area.pitch, area.rows});
    return true;
  }
  // For bytes that are added too.
  void AddReleased(Trail& trail, ByteRange bytes);

  // Brings the states' sets up to date, and appends what was added to them
  // since the last call.
  void Collect(std::vector<SiteUse>& uses);

 private:
  Trail& SwitchTrail(uint32_t site, const Buffer& buffer);
  void NoteFlagReads(Trail& trail) const {
    trail.after_flag_read_ = traffic_.any_read.load(std::memory_order_relaxed);
    trail.acquired_ = traffic_.acquired.load(std::memory_order_relaxed);
  }
  void AddArea(Trail& trail, const Area& area) {
    if (trail.open_.Absorb(area)) return;
    Trail*& leader = (*trail.leaders_)[Writes(trail.mode_)];
    if (leader->mode_ == trail.mode_ && leader->open_.Absorb(area)) return;
    CloseArea(trail);
    trail.open_ = area;
    leader = &trail;
  }
  void AddScattered(Trail& trail, Pattern pattern);
  void AddByLine(Trail& trail, const Pattern& pattern);
  void CloseArea(Trail& trail);
  static bool UpdateInitialized(Trail& trail, Mode mode,
                                const Pattern& pattern);

  BufferStates& states_;
  FlagTraffic& traffic_;
  Arena& arena_;
  std::vector<Trail*> latest_;  // For each site.
  std::map<std::pair<uint32_t, const Buffer*>, Trail*> others_;
  std::map<const Buffer*, std::array<Trail*, 2>> leaders_;
  std::vector<Trail*> changed_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_FOOTPRINT_RECORDER_H_
