#include "sim/ptx/chip_choice.h"

#include <algorithm>
#include <vector>

#include "sim/ptx/parse/target.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::ptx {

Result<ChipChoice> ChipChoice::Make(std::span<const Chip> chips,
                                    std::string_view name) {
  const ChipChoice choice(chips, DigitsOf(name));
  if (name.empty() || choice.fallback().version <= choice.named_) return choice;
  std::vector<std::string_view> names;
  for (const Chip& chip : chips) names.push_back(chip.name);
  return Fail(Kind::kInvalidArgument, "MGPU_CHIP: {} is not one of: {}",
              Quote(name), Join(names, ", "));
}

const Chip& ChipChoice::fallback() const {
  return named_ != 0 ? OldestFrom(named_) : chips_.back();
}

Result<const Chip*> ChipChoice::For(std::string_view target) const {
  const uint32_t needed = DigitsOf(target);
  if (named_ == 0) return &OldestFrom(needed);
  // A target like sm_90a is for that chip alone, and sm_100f for its family.
  const bool later_ones_run = target.ends_with('f') ? named_ / 10 == needed / 10
                                                    : !target.ends_with('a');
  if (named_ == needed || (named_ > needed && later_ones_run)) {
    return &fallback();
  }
  return Fail(Kind::kInvalidArgument,
              "the module has .target {}, which the simulated sm_{} cannot run",
              Printable(target), named_)
      .WithAdvice(Format("Compile it for sm_{}, or choose another chip with "
                         "--chip or MGPU_CHIP.",
                         named_));
}

const Chip& ChipChoice::OldestFrom(uint32_t version) const {
  const auto chip =
      std::ranges::lower_bound(chips_, version, {}, &Chip::version);
  return chip != chips_.end() ? *chip : chips_.back();
}

}  // namespace mgpu::sim::ptx
