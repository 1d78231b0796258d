// Finds the host's writes to the source of a copy that it has not waited for.

#ifndef MGPU_SIM_CHECK_HOST_SOURCE_SNAPSHOTS_H_
#define MGPU_SIM_CHECK_HOST_SOURCE_SNAPSHOTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "sim/check/order/access.h"
#include "sim/check/order/order_checker.h"
#include "sim/check/order/range_index.h"
#include "sim/check/shadow/footprint.h"

namespace mgpu::sim::host {

// Most of the host's memory cannot be protected. So a source's bytes are kept
// at the call, follow what the device writes to them, and are compared when the
// copy starts and when the host has waited for it. Not thread-safe.
class SourceSnapshots {
 public:
  // Sources go unwatched while those being watched add up to this.
  static constexpr uint64_t kMostBytes = uint64_t{1} << 30;

  explicit SourceSnapshots(order::OrderChecker& order) : order_(order) {}

  // `source` has the bytes as `Use::kRead`. An operation may have several.
  void Watch(std::shared_ptr<const order::TrackedOperation> copy,
             const BufferFootprint& source);
  // Each of these is for any tracked.
  void BeforeRun(const order::TrackedOperation& tracked,
                 const Operation& operation);
  void AfterWrites(const BufferFootprint& footprint);
  void AfterFinish(const order::TrackedOperation& tracked);

  // The host has waited for the chain of `last`, up to and including it.
  // Without `compare`, it may have gone on to write the sources already.
  void DropAwaited(order::Epoch last, bool compare);
  // The host's write to these addresses is checked by other means.
  void DropOverlapping(ByteRange addresses);

 private:
  // The operation, and a number that tells its sources apart.
  using Key = std::pair<OperationId, uint64_t>;
  using Index = order::RangeIndex<Key>;

  struct Snapshot {
    std::shared_ptr<const order::TrackedOperation> copy;
    std::shared_ptr<const Buffer> buffer;
    ByteSet offsets;      // What is read.
    ByteRange addresses;  // Their hull, which `bytes` holds.
    std::vector<std::byte> bytes;
    Index::Handle handle;
  };

  std::vector<Key> SourcesOf(OperationId operation) const;
  std::vector<Key> Overlapping(ByteRange addresses) const;
  std::vector<Key> Overlapping(const ByteSet& offsets, uint64_t base) const;
  static ByteSet Changes(const Snapshot& snapshot);
  void Compare(Key key);
  void Drop(Key key);

  order::OrderChecker& order_;
  std::map<Key, Snapshot> snapshots_;
  Index by_address_;
  std::set<std::pair<order::Epoch, Key>> finished_;
  uint64_t watches_ = 0;
  uint64_t total_bytes_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_SOURCE_SNAPSHOTS_H_
