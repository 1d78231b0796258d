#include "sim/check/kernel/buffer_state.h"

#include <utility>

namespace mgpu::sim::kernel {
namespace {

template <size_t... kIndex>
std::array<ByteSetBuilder, kUses> Builders(
    uint64_t size, std::index_sequence<kIndex...> /*uses*/) {
  return {(static_cast<void>(kIndex), ByteSetBuilder(size))...};
}

}  // namespace

BufferState::BufferState(const Buffer& touched, uint32_t workers, Arena& arena)
    : buffer(touched.shared_from_this()),
      initialized(touched.Attached<InitializedBytes>()),
      history(touched.size(), workers, arena),
      uses(Builders(touched.size(), std::make_index_sequence<kUses>())) {}

BufferState& BufferStates::Of(const Buffer& buffer, Arena& arena) {
  const std::lock_guard lock(mutex_);
  return by_number_.try_emplace(buffer.number(), buffer, workers_, arena)
      .first->second;
}

}  // namespace mgpu::sim::kernel
