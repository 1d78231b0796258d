// A schedule, as the delay of each operation.

#ifndef MGPU_SIM_STREAM_PLAN_H_
#define MGPU_SIM_STREAM_PLAN_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/options.h"
#include "runtime/result.h"

namespace mgpu::sim {

// Whenever the scheduler may choose, it offers the turn to the operations that
// are ready, in the order of their calls, and last to the host. An operation
// with a delay of n lets its first n turns pass. Every order of operations and
// calls that the rules allow comes from some such delays.
//
// Operations are numbered from 1, in the order of their calls.
class Plan {
 public:
  // The delay of an operation that runs only once something needs it.
  static constexpr uint32_t kLate = UINT32_MAX;
  using Delays = std::map<uint64_t, uint32_t>;  // By operation; none is 0.

  // Eager, but for `delays`.
  explicit Plan(const Delays& delays = {}, std::optional<uint64_t> seed = {});

  static Plan Lazy();
  static Plan Random(uint64_t seed);
  // `options.replay` if it is set, else `options.schedule` with its seed.
  static Result<Plan> For(const Options& options);

  // Reads a token, such as "v1:3,5-9,12x2,s7". docs/reference/formats.md has
  // the format. Tokens outlive releases: what a version means must never
  // change.
  static Result<Plan> Parse(std::string_view token);
  std::string Token() const;

  uint32_t DelayOf(uint64_t operation) const;
  // Orders the operation's blocks and warps, and times its slot's completion.
  // Without one they go in their natural order, and at once.
  std::optional<uint64_t> SeedOf(uint64_t operation) const;

  std::optional<uint64_t> seed() const { return seed_; }

  // Whether the schedule log is to name the delayed operations, which is slow.
  bool named = false;

 private:
  struct DelayedRange {
    uint64_t last;
    uint32_t delay;
  };

  Status ParseItem(std::string_view item);

  Schedule schedule_ = Schedule::kEager;
  std::map<uint64_t, DelayedRange> runs_;  // By first operation. None overlap.
  std::optional<uint64_t> seed_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_PLAN_H_
