#include "sim/check/kernel/history/buffer_transfers.h"

#include <algorithm>

#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

BufferTransfers::Handle BufferTransfers::Add(const AsyncAccess& transfer) {
  const std::lock_guard lock(mutex_);
  Index& index = IndexOf(transfer.event);
  index.longest = std::max(index.longest, transfer.bytes.size());
  index.any = true;
  return index.entries.emplace(
      transfer.bytes.begin,
      Entry{transfer.bytes.end, {transfer.event, transfer.thread}});
}

void BufferTransfers::Remove(Handle handle) {
  const std::lock_guard lock(mutex_);
  Index& index = IndexOf(handle->second.party.event);
  index.entries.erase(handle);
  index.any = !index.entries.empty();
}

void BufferTransfers::Check(const Index& index, const AccessRecord& event,
                            const Pattern& pattern,
                            std::vector<Conflict>& conflicts) {
  const std::lock_guard lock(mutex_);
  pattern.ForEachThread([&](uint64_t begin, uint32_t thread) {
    const uint64_t end = begin + pattern.size;
    for (auto at =
             index.entries.lower_bound(begin - std::min(begin, index.longest));
         at != index.entries.end() && at->first < end; ++at) {
      const Entry& other = at->second;
      if (other.end <= begin ||
          !Conflicts(other.party.event.mode(), event.mode())) {
        continue;
      }
      ForEachLine({std::max(begin, at->first), std::min(end, other.end)},
                  [&](uint64_t line, LineMask common) {
                    conflicts.push_back({line,
                                         common,
                                         other.party,
                                         {event, thread},
                                         /*in_flight=*/true});
                  });
    }
  });
}

}  // namespace mgpu::sim::kernel
