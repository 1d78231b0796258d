#include "sim/check/kernel/history/proxy_history.h"

#include <cstddef>
#include <utility>

#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint32_t kChunkBytes = 16;

}  // namespace

ProxyHistory::ProxyHistory(const LaunchInfo& launch)
    : blocks_(launch.cluster.Volume()) {
  for (const auto& [id, site] : launch.kernel->asynchronous_sites) {
    if (site.proxy == Proxy::kAsync) {
      chunks_per_block_ = launch.shared_end / kChunkBytes + 1;
    }
  }
}

void ProxyHistory::Clear() {
  chunks_.assign(size_t{blocks_} * chunks_per_block_, {});
  fences_.Clear();
}

std::optional<Conflict> ProxyHistory::Record(const Access& access,
                                             const AccessRecord& event,
                                             const Pattern& pattern,
                                             const ThreadOrder& order) {
  Chunk* const chunks = &chunks_[size_t{access.rank} * chunks_per_block_];
  const Proxy proxy = access.site->proxy;
  const bool writes = Writes(event.mode());
  std::optional<Conflict> found;
  const auto touch = [&](uint64_t index, uint32_t thread) {
    Chunk& chunk = chunks[index];
    if (proxy == Proxy::kGeneric) {
      (writes ? chunk.write : chunk.read) = {event, thread};
      return;
    }
    const auto check = [&](std::optional<Conflict::Party>& slot) {
      const std::optional generic = std::exchange(slot, std::nullopt);
      if (proxy != Proxy::kAsync || !generic ||
          (found && Writes(found->earlier.event.mode())) ||
          !fences_.Lacking(*generic, order, thread)) {
        return;
      }
      const uint64_t offset = index * kChunkBytes;
      found = {offset / kLineBytes,
               FirstBytes(kChunkBytes) << offset % kLineBytes,
               *generic,
               {event, thread}};
    };
    check(chunk.write);
    if (writes) check(chunk.read);
  };
  pattern.ForEachThread([&](uint64_t offset, uint32_t thread) {
    for (uint64_t index = offset / kChunkBytes;
         index * kChunkBytes < offset + pattern.size; ++index) {
      touch(index, thread);
    }
  });
  return found;
}

}  // namespace mgpu::sim::kernel
