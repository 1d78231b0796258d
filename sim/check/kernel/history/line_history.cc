#include "sim/check/kernel/history/line_history.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <span>
#include <utility>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// How many unordered touches of one mode a byte keeps before it refuses those
// of a block: from that block, and from others.
constexpr size_t kMostFromBlock = 4;
constexpr size_t kMostFromOthers = 2;

// Finds the bytes that are in at least N masks.
template <size_t N>
class Tally {
 public:
  void Add(LineMask mask) {
    for (size_t i = N - 1; i > 0; --i) at_least_[i] |= at_least_[i - 1] & mask;
    at_least_[0] |= mask;
  }
  LineMask full() const { return at_least_[N - 1]; }

 private:
  std::array<LineMask, N> at_least_ = {};
};

// Finds the bytes at which another block's touch is one too many.
class OtherBlocks {
 public:
  void Add(uint32_t block, LineMask mask) {
    if (of_first_ == 0) first_ = block;
    (block == first_ ? of_first_ : of_rest_) |= mask;
    few_.Add(mask);
    many_.Add(mask);
  }
  // A log comes newest first, and so begins with blocks that may yet write. So
  // there the touches must be of two blocks.
  LineMask full(bool of_log) const {
    return of_log ? (of_first_ & of_rest_) | many_.full() : few_.full();
  }

 private:
  uint32_t first_ = 0;
  LineMask of_first_ = 0;
  LineMask of_rest_ = 0;
  Tally<kMostFromOthers> few_;
  Tally<kMostFromBlock + 1> many_;
};

bool SameThreads(const LineAccess& a, const LineAccess& b) {
  return a.event.block == b.event.block && a.owners == b.owners;
}

// Calls `visit(index)` for those that have a byte of `mask`, or the same
// owners. They are few among many, so they are sought without a branch.
template <typename Visit>
void ForEachNear(std::span<const LineAccess> all, LineMask mask, Owners owners,
                 Visit visit) {
  for (size_t first = 0; first < all.size(); first += 64) {
    uint64_t near = 0;
    for (size_t i = std::min(all.size(), first + 64); i-- > first;) {
      near = 2 * near + (uint64_t{(all[i].mask & mask) != 0} |
                         uint64_t{all[i].owners == owners});
    }
    for (uint32_t i : SetBits(near)) visit(first + i);
  }
}

bool IsLater(const AccessRecord& old, const AccessRecord& event,
             bool backwards) {
  return old.time > event.time || (backwards && old.time == event.time);
}

// The wave that has all the bytes of `mask`, or kMaxWaves if there is none.
uint32_t WaveOf(WaveWidth width, LineMask mask, Owners owners) {
  const uint32_t first = width.WaveOf(owners.ThreadAt(std::countr_zero(mask)));
  const uint32_t last = width.WaveOf(owners.ThreadAt(std::bit_width(mask) - 1));
  return first == last ? first : kMaxWaves;
}

bool IsReadOnly(const AccessRecord& event) {
  return event.manner().role == Manner::Role::kReadOnly;
}

// Exact only where a scope makes it matter.
Reach DistanceOf(const LineAccess& old, const LineAccess& touch,
                 const ThreadOrder& order) {
  return old.event.manner().Reaches(touch.event.manner(), Reach::kDevice)
             ? Reach::kDevice
             : order.DistanceTo(old.event.block);
}

// The bytes of `common` at which `old` is not known to be before `touch`. Those
// where the two conflict become conflicts.
LineMask Unordered(uint64_t line, LineMask common, const LineAccess& old,
                   const LineAccess& touch, const Recording& recording) {
  if (SameThreads(old, touch)) return 0;
  const ThreadOrder* order = recording.order;
  if (order == nullptr) return common;
  if (order->BeforeAll(old.event)) return 0;
  const bool conflicts =
      Conflicts(old.event, touch.event, DistanceOf(old, touch, *order));
  if (!conflicts && !order->MayBeBefore(old.event)) return common;
  const uint32_t wave = WaveOf(order->width(), common, touch.owners);
  if (order->BeforeWave(old.event, wave) &&
      WaveOf(order->width(), common, old.owners) == wave)
    return 0;
  LineMask unordered = 0;
  ForEachShare(
      common, old.owners, touch.owners,
      [&](LineMask share, uint32_t actor, uint32_t thread) {
        if (order->Before(old.event, actor, thread)) return;
        unordered |= share;
        if (conflicts) {
          recording.conflicts.push_back(
              {line, share, {old.event, actor}, {touch.event, thread}});
        }
      });
  return unordered;
}

bool MayRace(const LineAccess& old, const LineAccess& touch,
             const Recording& recording) {
  return recording.order != nullptr &&
         Conflicts(old.event, touch.event,
                   DistanceOf(old, touch, *recording.order));
}

// Finds the conflicts of two touches of which neither can stand for the other.
void Compare(uint64_t line, LineMask common, const LineAccess& old,
             const LineAccess& touch, const Recording& recording) {
  if (!MayRace(old, touch, recording)) return;
  if (!IsReadOnly(touch.event)) {
    Unordered(line, common, old, touch, recording);
    return;
  }
  // No order makes a write visible to a read-only load.
  ForEachShare(common, old.owners, touch.owners,
               [&](LineMask share, uint32_t actor, uint32_t thread) {
                 recording.conflicts.push_back(
                     {line, share, {old.event, actor}, {touch.event, thread}});
               });
}

}  // namespace

void LineHistory::Record(uint64_t line, LineMask mask,
                         const AccessRecord& event, Owners owners,
                         const Recording& recording) {
  if (count_ == 0) {
    *touches() = {mask, event, owners};
    count_ = 1;
  } else if (!Renew(mask, event, owners, recording.backwards)) {
    RecordAmongOthers(line, {mask, event, owners}, recording);
    if (refused_read_ != 0 && Writes(event.mode()) &&
        recording.order != nullptr && recording.conflicts.empty()) {
      NoteRefusedReads({mask, event, owners}, *recording.order);
    }
  }
}

inline bool LineHistory::Renew(LineMask mask, const AccessRecord& event,
                               Owners owners, bool backwards) {
  LineAccess* same = nullptr;
  for (LineAccess& old : std::span(touches(), count_)) {
    if (old.owners != owners || old.event.block != event.block) return false;
    if (IsReadOnly(event) && Writes(old.event.mode())) return false;
    if (old.mask == mask && old.event.IsLike(event)) same = &old;
  }
  if (same == nullptr || event.observes()) return false;
  if (!IsLater(same->event, event, backwards)) same->event = event;
  return true;
}

void LineHistory::RecordAmongOthers(uint64_t line, LineAccess touch,
                                    const Recording& recording) {
  Tally<kMostFromBlock> from_block;
  OtherBlocks from_others;
  LineMask known = 0;  // Where a later touch of the same threads is kept.
  LineAccess* const all = touches();
  LineAccess* twin = nullptr;
  const LineMask observed = recording.order != nullptr ? Observed(touch) : 0;
  uint32_t first_dead = count_;
  uint32_t dead = 0;
  ForEachNear(
      {all, count_}, touch.mask | observed, touch.owners, [&](uint32_t i) {
        LineAccess& old = all[i];
        const LineMask common = old.mask & touch.mask;
        const Mode old_mode = old.event.mode();
        if (common == 0 && old.owners == touch.owners &&
            old.event == touch.event) {
          twin = &old;
        } else if ((old.mask & observed) != 0 && IsAtomic(old_mode) &&
                   Writes(old_mode) && !MayRace(old, touch, recording)) {
          old.mask &= ~observed;
        } else if (common == 0) {
          return;
        } else if (!old.event.IsLike(touch.event)) {
          Compare(line, common, old, touch, recording);
        } else if (SameThreads(old, touch) &&
                   IsLater(old.event, touch.event, recording.backwards)) {
          known |= common;
        } else {
          const LineMask unordered =
              Unordered(line, common, old, touch, recording);
          old.mask &= ~common | unordered;
          if (old.event.block == touch.event.block) {
            from_block.Add(unordered);
          } else {
            from_others.Add(old.event.block, unordered);
          }
        }
        if (old.mask != 0) return;
        first_dead = std::min(first_dead, i);
        ++dead;
      });
  const LineMask refused =
      from_block.full() | from_others.full(recording.order == nullptr);
  if (touch.event.mode() == Mode::kRead && (refused & ~known) != 0) {
    refused_read_ = 1;
  }
  touch.mask &= ~(known | refused);
  if (twin != nullptr) twin->mask |= std::exchange(touch.mask, 0);
  for (uint32_t i = first_dead; dead != 0; ++i) {
    while (dead != 0 && all[i].mask == 0) {
      all[i] = all[--count_];
      --dead;
    }
  }
  if (touch.mask != 0) Append(touch, recording);
}

// The reads that a byte keeps stand for those that it refused only if they are
// all behind a barrier of the writer's block.
void LineHistory::NoteRefusedReads(const LineAccess& write,
                                   const ThreadOrder& order) const {
  if (std::ranges::any_of(kept(), [&](const LineAccess& old) {
        return old.event.mode() == Mode::kRead &&
               (old.mask & write.mask) != 0 &&
               (old.event.block != write.event.block ||
                !order.BeforeAll(old.event));
      })) {
    NoteUnchecked(
        "races of a write with some of the many threads that had read its "
        "bytes, because only a few readers of a byte are kept");
  }
}

void LineHistory::Append(const LineAccess& touch, const Recording& recording) {
  if (count_ == std::max(capacity_, 1U)) {
    if (recording.budget <= 0) {
      NoteUnchecked(
          "races with some of a kernel's earlier accesses, because their "
          "history has outgrown its memory");
      touches()[count_ - 1] = touch;
      return;
    }
    const size_t bytes = 2 * sizeof(LineAccess) * count_;
    recording.budget -= bytes;
    auto* grown = static_cast<LineAccess*>(recording.arena.Allocate(bytes));
    std::uninitialized_copy_n(touches(), count_, grown);
    many_ = grown;
    capacity_ = 2 * count_;
  }
  std::construct_at(touches() + count_++, touch);
}

}  // namespace mgpu::sim::kernel
