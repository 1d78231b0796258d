// Which chip a module runs on.

#ifndef MGPU_SIM_PTX_CHIP_CHOICE_H_
#define MGPU_SIM_PTX_CHIP_CHOICE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/result.h"
#include "sim/kernel/chip.h"

namespace mgpu::sim::ptx {

class ChipChoice {
 public:
  // `chips` has the oldest first, and outlives the choice. The last stands in
  // for all that are newer. `name` is like "sm_90a", or empty to let each
  // module's target choose. Fails with kInvalidArgument if there is no such
  // chip.
  static Result<ChipChoice> Make(std::span<const Chip> chips,
                                 std::string_view name);

  // For code that has no target: the chip that was named, or else the newest.
  const Chip& fallback() const;
  // 86 for sm_86: of the chip that was named, or else of the newest.
  uint32_t version() const { return named_ != 0 ? named_ : fallback().version; }

  // The chip for a module with this `.target`. Fails with kInvalidArgument if
  // the driver of the chip that was named would not load it.
  Result<const Chip*> For(std::string_view target) const;

 private:
  ChipChoice(std::span<const Chip> chips, uint32_t named)
      : chips_(chips), named_(named) {}

  const Chip& OldestFrom(uint32_t version) const;

  std::span<const Chip> chips_;
  uint32_t named_;  // A version, or 0.
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_CHIP_CHOICE_H_
