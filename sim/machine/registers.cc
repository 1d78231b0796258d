#include "sim/machine/registers.h"

#include <cstddef>
#include <cstdint>

#include "sim/kernel/lanes.h"
#include "sim/machine/aligned_bytes.h"
#include "sim/machine/code.h"

namespace mgpu::sim {
namespace {

size_t StorageBytes(Width width, uint32_t padded_lanes) {
  if (width == Width::kPredicate) return sizeof(LaneMask);
  // The extra line keeps registers from falling into the same cache sets, and
  // lets a vector store overrun the last lane.
  return padded_lanes * size_t{width == Width::k32 ? 4U : 8U} +
         AlignedBytes::kAlignment;
}

}  // namespace

bool RegisterFile::Reset(const Code& code, uint32_t padded_lanes) {
  size_t bytes = 0;
  for (const SlotInfo& slot : code.slots) {
    bytes += StorageBytes(slot.width, padded_lanes);
  }
  if (bytes > storage_.capacity()) storage_ = {};  // Spares the copy.
  if (!storage_.Reserve(bytes)) return false;

  registers_.clear();
  std::byte* next = storage_.data();
  for (const SlotInfo& slot : code.slots) {
    registers_.push_back(
        {.lanes = next, .keep_bit = slot.keep_bit, .width = slot.width});
    next += StorageBytes(slot.width, padded_lanes);
  }
  return true;
}

}  // namespace mgpu::sim
