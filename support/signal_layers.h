// Lets a library's signal handler go in front of the program's, again and
// again.

#ifndef MGPU_SUPPORT_SIGNAL_LAYERS_H_
#define MGPU_SUPPORT_SIGNAL_LAYERS_H_

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>

namespace mgpu {

using SignalEntry = void (*)(int, siginfo_t*, void*);
using LayeredHandler = void (*)(int signal, siginfo_t* info, void* context,
                                struct sigaction& replaced);

// The program may keep a handler of ours that it replaced, to chain to it or to
// put it back. So each of the program's handlers gets an entry point of its
// own, which tells `kHandler` what it replaced. Past eight, they share the
// last. Not thread-safe.
template <int kSignal, LayeredHandler kHandler>
class SignalLayers {
 public:
  // What `action` replaced, or null if it is the program's.
  static struct sigaction* Behind(const struct sigaction& action) {
    const size_t layer =
        std::ranges::find(kEntries, action.sa_sigaction) - kEntries.begin();
    return layer < kLayers ? &replaced_[layer] : nullptr;
  }

  // The entry point to install in place of the program's `action`.
  static SignalEntry Cover(const struct sigaction& action) {
    size_t layer = 0;
    while (layer < std::min(used_, kLayers - 1) &&
           replaced_[layer].sa_sigaction != action.sa_sigaction) {
      ++layer;
    }
    used_ = std::max(used_, layer + 1);
    replaced_[layer] = action;
    return kEntries[layer];
  }

 private:
  template <size_t kLayer>
  static void Enter(int signal, siginfo_t* info, void* context) {
    kHandler(signal, info, context, replaced_[kLayer]);
  }

  static constexpr size_t kLayers = 8;
  static constexpr std::array<SignalEntry, kLayers> kEntries = {
      Enter<0>, Enter<1>, Enter<2>, Enter<3>,
      Enter<4>, Enter<5>, Enter<6>, Enter<7>};
  static inline std::array<struct sigaction, kLayers> replaced_;
  static inline size_t used_ = 0;
};

}  // namespace mgpu

#endif  // MGPU_SUPPORT_SIGNAL_LAYERS_H_
