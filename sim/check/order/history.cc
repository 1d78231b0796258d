#include "sim/check/order/history.h"

#include <algorithm>
#include <map>
#include <utility>

namespace mgpu::sim::order {
namespace {

// How many earlier touches of the same extent a new one may replace. More than
// one, so that a loop over the even and then the odd elements adds nothing.
constexpr size_t kLookBack = 8;
// Going through a longer one takes more time than the search that it may save.
constexpr size_t kLongestUsefulFrontier = 16;
// With more touches than this in the range of a search, a grid does better.
constexpr size_t kLongestScan = 16;

bool IsHostMemory(const Buffer* buffer) {
  return buffer == nullptr || buffer->host_visible();
}

}  // namespace

void History::Grid::Insert(const Entry& entry) {
  cells.Insert(entry.touch.bytes(), entry.serial);
  by_serial.emplace(entry.serial, &entry.touch);
}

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
  if (!access.by_host()) {
    const int device = access.operation->device;
    if (!indexes.first_device) indexes.first_device = device;
    indexes.has_several_devices |= indexes.first_device != device;
  }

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

  const auto entry =
      entries_.emplace(access.epoch, Entry{touch, ++last_serial_});
  if (index.grid) index.grid->Insert(entry->second);
  if (index.tree) index.tree->Insert(touch, last_serial_);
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
  if (index.grid) {
    index.grid->by_serial.erase(entry->second.serial);
    index.grid->cells.Erase(touch.bytes(), entry->second.serial);
    if (index.grid->cells.is_mostly_stale()) index.grid.reset();
  }
  if (index.tree) index.tree->Erase(entry->first, entry->second.serial);
  if (index.ranges.empty()) index = {};
  host_touches_ -= IsHostMemory(indexes->first);
  if (--indexes->second.touches == 0) buffers_.erase(indexes);
  entries_.erase(entry);
}

std::vector<Touch> History::Unordered(const Buffer* buffer, Use use,
                                      const ByteSet& bytes,
                                      const StreamClock& clock,
                                      size_t limit) const {
  const AccessIndex* const index = IndexToSearch(buffer, use, bytes, clock);
  if (index == nullptr) return {};
  std::optional<std::vector<Touch>> found = SearchFew(*index, bytes, clock);
  if (!found) {
    found = TreeOf(*index).Unordered(bytes, clock, limit, work_);
    if (found->size() == limit)
      return SearchRanges(*index, bytes, clock, limit);
    std::ranges::reverse(*found);
  }
  // Which race is reported must not depend on the way of the search.
  std::multimap<decltype(Index::KeyOf({}, 0)), Touch> in_order;
  for (Touch& touch : std::exchange(*found, {})) {
    const auto key =
        Index::KeyOf(touch.bytes().Hull(), touch.access->epoch.chain);
    in_order.emplace(key, std::move(touch));
  }
  for (auto& [key, touch] : in_order) found->push_back(std::move(touch));
  found->resize(std::min(found->size(), limit));
  return *std::move(found);
}

std::optional<Touch> History::AnyUnordered(const Buffer* buffer, Use use,
                                           const ByteSet& bytes,
                                           const StreamClock& clock) const {
  const AccessIndex* const index = IndexToSearch(buffer, use, bytes, clock);
  if (index == nullptr) return std::nullopt;
  std::optional<std::vector<Touch>> found = SearchFew(*index, bytes, clock);
  if (!found) found = TreeOf(*index).Unordered(bytes, clock, 1, work_);
  return found->empty() ? std::nullopt : std::optional(found->back());
}

// Null if there is surely nothing to find.
const History::AccessIndex* History::IndexToSearch(
    const Buffer* buffer, Use use, const ByteSet& bytes,
    const StreamClock& clock) const {
  const auto indexes = buffers_.find(buffer);
  if (indexes == buffers_.end() || bytes.empty()) return nullptr;
  const AccessIndex& index = indexes->second.by_use[static_cast<size_t>(use)];
  if (index.frontier.size() <= kLongestUsefulFrontier &&
      std::ranges::all_of(index.frontier, [&](const auto& step) {
        return chains_.HappensBefore({step.first, step.second}, clock);
      })) {
    return nullptr;
  }
  return &index;
}

// All that `Unordered` may give, with those of a chain that start alike in
// their order. Gives up if many touches have these bytes.
std::optional<std::vector<Touch>> History::SearchFew(
    const AccessIndex& index, const ByteSet& bytes,
    const StreamClock& clock) const {
  if (!index.grid) {
    if (index.ranges.IsNearAtMost(bytes.Hull(), kLongestScan)) {
      return SearchRanges(index, bytes, clock, kLongestScan);
    }
    index.grid = std::make_unique<Grid>();
    index.ranges.ForEach(
        [&](Entries::iterator entry) { index.grid->Insert(entry->second); });
  }
  const auto serials = index.grid->cells.Find(bytes, work_);
  if (!serials) return std::nullopt;
  std::vector<Touch> found;
  for (const uint64_t serial : *serials) {
    const auto touch = index.grid->by_serial.find(serial);
    if (touch != index.grid->by_serial.end() &&
        !chains_.HappensBefore(touch->second->access->epoch, clock)) {
      found.push_back(*touch->second);
    }
  }
  return found;
}

TouchTree& History::TreeOf(const AccessIndex& index) const {
  if (!index.tree) {
    index.tree = std::make_unique<TouchTree>(chains_);
    index.ranges.ForEach([&](Entries::iterator entry) {
      index.tree->Insert(entry->second.touch, entry->second.serial);
    });
  }
  return *index.tree;
}

std::vector<Touch> History::SearchRanges(const AccessIndex& index,
                                         const ByteSet& bytes,
                                         const StreamClock& clock,
                                         size_t limit) const {
  std::vector<Touch> found;
  index.ranges.ForEachOverlap(bytes.Hull(), [&](Entries::iterator entry) {
    work_ += bytes.runs().size();
    if (!chains_.HappensBefore(entry->first, clock) &&
        entry->second.touch.bytes().Intersects(bytes)) {
      found.push_back(entry->second.touch);
    }
    return found.size() < limit;
  });
  return found;
}

bool History::MayBeSharedWithOtherDevices(const Buffer* buffer,
                                          int device) const {
  const auto indexes = buffers_.find(buffer);
  return indexes != buffers_.end() &&
         (indexes->second.has_several_devices ||
          indexes->second.first_device.value_or(device) != device);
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
      ++work_;
      if (!chains_.IsAwaited(entry->first)) {
        found.push_back(entry->second.touch);
      }
      return true;
    });
  }
  return found;
}

std::optional<Touch> History::AnyUnawaited(const Buffer& buffer, Use use,
                                           const ByteSet& bytes) const {
  StreamClock host;
  host.FollowHost(chains_.now());
  return AnyUnordered(&buffer, use, bytes, host);
}

void History::ForEachAfter(
    uint64_t step, Epoch last,
    const std::function<void(const Touch&)>& visit) const {
  for (auto entry = entries_.upper_bound({last.chain, step});
       entry != entries_.end() && entry->first <= last; ++entry) {
    visit(entry->second.touch);
  }
}

}  // namespace mgpu::sim::order
