// What threads pass to each other through flags and barriers.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_MESSAGE_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_MESSAGE_H_

#include <algorithm>
#include <array>
#include <cstddef>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_clock.h"

namespace mgpu::sim::kernel {

template <typename T>
class ByReach {
 public:
  T& operator[](Reach reach) { return all_[static_cast<size_t>(reach)]; }
  const T& operator[](Reach reach) const {
    return all_[static_cast<size_t>(reach)];
  }

 private:
  std::array<T, kReaches.size()> all_ = {};
};

// What a write releases to the threads at each distance. Those nearer get at
// least as much.
using Released = ByReach<ThreadClock>;

// Releases that a thread has met, but that are not before what it does next.
struct Unacquired {
  bool empty() const { return SameAs({}); }
  bool SameAs(const Unacquired& other) const {
    return std::ranges::all_of(kReaches,
                               [&](Reach reach) {
                                 return from[reach].SameAs(other.from[reach]);
                               }) &&
           unreached.SameAs(other.unreached) &&
           in_effect.SameAs(other.in_effect);
  }
  void Join(const Unacquired& other) {
    for (const Reach reach : kReaches) from[reach].Join(other.from[reach]);
    unreached.Join(other.unreached);
    in_effect.Join(other.in_effect);
  }
  // What an acquire that reaches so far would get.
  ThreadClock Within(Reach limit) const {
    ThreadClock clock;
    for (const Reach reach : kReaches) {
      if (reach <= limit) clock.Join(from[reach]);
    }
    return clock;
  }

  ByReach<ThreadClock> from;  // By how far an acquire must reach to get them.
  // What a release of wider scope would have covered. It only serves advice.
  ThreadClock unreached;
  // What NVIDIA's own code takes to be ordered. A race with it is a warning.
  ThreadClock in_effect;
};

// What came before a thread's latest releasing fence that reaches so far.
struct Fences {
  bool Covers(const Fences& other) const {
    return std::ranges::all_of(kReaches, [&](Reach reach) {
      return other.at[reach] <= at[reach] &&
             (other.known[reach].empty() ||
              other.known[reach].SameAs(known[reach]));
    });
  }
  bool SameAs(const Fences& other) const {
    return Covers(other) && other.Covers(*this);
  }
  // Whether a fence has been of less than the device's scope.
  bool narrow() const {
    return at[Reach::kBlock] != at[Reach::kDevice] ||
           !known[Reach::kBlock].SameAs(known[Reach::kDevice]);
  }
  void Join(const Fences& other) {
    const bool apart = narrow() || other.narrow();
    for (const Reach reach : kReaches) {
      at[reach] = std::max(at[reach], other.at[reach]);
      if (apart || reach == Reach::kBlock) {
        known[reach].Join(other.known[reach]);
      } else {
        known[reach] = known[Reach::kBlock];
      }
    }
  }

  // The fence's time stands for the thread's own accesses, and for what its
  // barriers gave it. Before the next barrier, that moves to `known`.
  ByReach<Time> at;
  Released known;
};

// What threads leave at a barrier for those that get past it.
struct Message {
  bool SameAs(const Message& other) const {
    return clock.SameAs(other.clock) && fences.SameAs(other.fences) &&
           unacquired.SameAs(other.unacquired);
  }
  void Join(const Message& other) {
    clock.Join(other.clock);
    fences.Join(other.fences);
    unacquired.Join(other.unacquired);
  }

  ThreadClock clock;
  Fences fences = {};
  Unacquired unacquired = {};
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_MESSAGE_H_
