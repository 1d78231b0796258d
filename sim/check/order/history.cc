#include "sim/check/order/history.h"

#include <algorithm>

namespace mgpu::sim::order {
namespace {

// How many earlier touches of the same extent a new one may replace. More than
// one, so that a loop over the even and then the odd elements adds nothing.
constexpr size_t kLookBack = 8;
// Going through a longer one takes more time than the search that it may save.
constexpr size_t kLongestUsefulFrontier = 16;

bool IsHostMemory(const Buffer* buffer) {
  return buffer == nullptr || buffer->host_visible();
}

}  // namespace

void History::Add(const std::shared_ptr<const BufferAccess>& access) {
  for (const Use use : {Use::kRead, Use::kWritten, Use::kAtomicRead,
                        Use::kAtomicWritten, Use::kReleased}) {
    if (!access->footprint[use].empty()) Add({access, use});
  }
}

void History::Add(const Touch& touch) {
  const BufferAccess& access = *touch.access;
  BufferIndex& indexes = buffers_[access.buffer()];
  ++indexes.touches;
  host_touches_ += IsHostMemory(access.buffer());

  AccessIndex& index = indexes.by_use[static_cast<size_t>(touch.use)];
  index.frontier[access.epoch.chain] = access.epoch.step;
  for (auto step = index.frontier.begin(); step != index.frontier.end();) {
    if (step->first == access.epoch.chain) {
      ++step;
    } else if (!access.by_host() &&
               chains_.HappensBefore({step->first, step->second},
                                     access.clock)) {
      step = index.frontier.erase(step);
    } else {
      break;
    }
  }

  const auto entry = entries_.emplace(access.epoch, Entry{touch});
  entry->second.handle =
      index.ranges.Insert(touch.bytes().Hull(), access.epoch.chain, entry);
  for (const auto earlier :
       index.ranges.EarlierAlike(entry->second.handle, kLookBack)) {
    if (touch.bytes().Contains(earlier->second.touch.bytes())) Erase(earlier);
  }
}

void History::Forget(Epoch last) {
  auto entry = entries_.lower_bound({last.chain, 0});
  while (entry != entries_.end() && entry->first <= last) Erase(entry++);
}

void History::Erase(Entries::iterator entry) {
  const Touch& touch = entry->second.touch;
  const auto indexes = buffers_.find(touch.access->buffer());
  AccessIndex& index = indexes->second.by_use[static_cast<size_t>(touch.use)];
  index.ranges.Erase(entry->second.handle);
  if (index.ranges.empty()) index.frontier.clear();
  host_touches_ -= IsHostMemory(indexes->first);
  if (--indexes->second.touches == 0) buffers_.erase(indexes);
  entries_.erase(entry);
}

std::vector<Touch> History::Unordered(const Buffer* buffer, Use use,
                                      const ByteSet& bytes,
                                      const StreamClock& clock,
                                      size_t limit) const {
  std::vector<Touch> found;
  const auto indexes = buffers_.find(buffer);
  if (indexes == buffers_.end() || bytes.empty()) return found;
  const AccessIndex& index = indexes->second.by_use[static_cast<size_t>(use)];
  if (index.frontier.size() <= kLongestUsefulFrontier &&
      std::ranges::all_of(index.frontier, [&](const auto& step) {
        return chains_.HappensBefore({step.first, step.second}, clock);
      })) {
    return found;
  }
  index.ranges.ForEachOverlap(bytes.Hull(), [&](Entries::iterator entry) {
    if (!chains_.HappensBefore(entry->first, clock) &&
        entry->second.touch.bytes().Intersects(bytes)) {
      found.push_back(entry->second.touch);
    }
    return found.size() < limit;
  });
  return found;
}

std::vector<Touch> History::Unawaited() const {
  std::vector<Touch> found;
  for (const auto& [epoch, entry] : entries_) {
    if (!chains_.IsAwaited(epoch)) found.push_back(entry.touch);
  }
  return found;
}

std::vector<Touch> History::Unawaited(const Buffer& buffer) const {
  std::vector<Touch> found;
  const auto indexes = buffers_.find(&buffer);
  if (indexes == buffers_.end()) return found;
  for (const AccessIndex& index : indexes->second.by_use) {
    index.ranges.ForEachOverlap({0, buffer.size()}, [&](auto entry) {
      if (!chains_.IsAwaited(entry->first)) {
        found.push_back(entry->second.touch);
      }
      return true;
    });
  }
  return found;
}

}  // namespace mgpu::sim::order
