// Decides when the caller of a kernel gets help from other threads.
//
// Blocks that wait for each other, or that update the same words, can run many
// times slower on several threads than on one. The code tells only whether
// they might. If so, the caller measures: it runs a short round alone before
// each round with help, and compares what an op costs. One such sample says
// little, so rounds that pay build up credit and the others use it. Help that
// has none left stays away for a multiple of the time that it lost.

#ifndef MGPU_SIM_MACHINE_HELP_POLICY_H_
#define MGPU_SIM_MACHINE_HELP_POLICY_H_

#include <cstdint>

namespace mgpu::sim {

// It serves all launches of one kernel.
class HelpPolicy {
 public:
  // Enough to tell what an op costs.
  static constexpr int64_t kSampleOps = 1 << 10;

  struct Effort {
    int64_t nanoseconds = 0;  // Of CPU time.
    int64_t ops = 0;          // Without those that only waited.
  };

  // How long the next round alone is, in ops.
  int64_t AloneOps() const;
  void NoteAlone(Effort caller);

  // How many helpers the next round gets, of at most `most`. It follows a round
  // alone.
  uint32_t Helpers(double ops_left, uint64_t most) const;
  // How long that round is, in the ops of one worker.
  int64_t HelpedOps(uint32_t helpers) const;
  // Blocks that cannot `interfere` lose no credit, since a slow round then
  // shows only that their ops were dearer than the sample's.
  void NoteHelped(uint32_t helpers, Effort caller, Effort others,
                  bool interfere = true);

 private:
  static constexpr double kFirstPenalty = 4;

  // In nanoseconds.
  double op_cost_ = 0;  // Alone. 0 if unknown.
  double credit_ = 0;
  double ban_ = 0;  // Until help may be tried.

  double penalty_ = kFirstPenalty;  // Time alone for each unit of time lost.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_HELP_POLICY_H_
