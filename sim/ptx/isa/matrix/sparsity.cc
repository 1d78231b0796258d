#include "sim/ptx/isa/matrix/sparsity.h"

#include <cstdint>

#include "runtime/result.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"

namespace mgpu::sim::ptx {
namespace {

// Metadata places units: the halves of a tf32 and pairs of 4-bit integers too.
int UnitBits(const DotForm& form) { return BitsOf(form.a) >= 16 ? 16 : 8; }

// The groups of four units in a row. Each has four bits of metadata.
int Groups(const DotForm& form) {
  return form.k * BitsOf(form.a) / UnitBits(form) / 4;
}

}  // namespace

int SparsitySelectors(const DotForm& form) { return 16 / Groups(form); }

Status ExpandSparse(const DotForm& form, const uint32_t* metadata, int selector,
                    Panel& a, Presence& present) {
  const int unit = UnitBits(form);
  const int groups = Groups(form);
  const Panel compressed = a;
  a = {};
  present = {};
  for (int row = 0; row < kPanelRows; ++row) {
    const uint32_t* words = metadata + 4 * (row % 8) + selector * groups / 4;
    const int lower = row / 8;
    for (int group = 0; group < groups; ++group) {
      // Rows g and g + 8 share each word, or with 8-bit units, alternate.
      const uint32_t indices =
          unit == 16 ? words[group / 4] >> (16 * lower + 4 * (group % 4))
                     : words[group / 8 * 2 + lower] >> 4 * (group % 8);
      const uint32_t first = ElementAt(compressed.data(), unit, row, 2 * group);
      const uint32_t second =
          ElementAt(compressed.data(), unit, row, 2 * group + 1);
      // Padding has zeros for both values and metadata, which does no harm.
      if ((indices & 3) == (indices >> 2 & 3) && first != 0 && second != 0) {
        return Fail(Kind::kInvalidArgument,
                    "the sparsity metadata {:#06b} of row {} puts two elements "
                    "in one place",
                    indices & 15, row);
      }
      const auto place = [&](uint32_t index, uint32_t value) {
        const uint32_t bit = (4 * group + (index & 3)) * unit;
        a[bit / 32][row] |= value << bit % 32;
        if (IsFloat(form.a))
          present[row] |= uint64_t{1} << bit / BitsOf(form.a);
      };
      place(indices, first);
      place(indices >> 2, second);
    }
  }
  return {};
}

}  // namespace mgpu::sim::ptx
