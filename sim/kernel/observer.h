// What a running launch tells those who watch it.
//
// Only global and shared memory are observed, and only accesses that passed the
// bounds and alignment checks. Every hook does nothing by default.

#ifndef MGPU_SIM_KERNEL_OBSERVER_H_
#define MGPU_SIM_KERNEL_OBSERVER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/finding.h"
#include "sim/kernel/chip.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim {

class Buffer;
class DefinedBytes;
class UndefinedReads;
struct UseGraph;

enum class AccessKind : uint8_t { kLoad, kStore, kReadModifyWrite };
enum class MemoryScope : uint8_t { kBlock, kCluster, kDevice, kSystem };

// What a fence, or an arrival or a wait at a barrier, does for other accesses.
struct Ordering {
  MemoryScope scope = MemoryScope::kSystem;
  bool acquire = true;
  bool release = true;
};

// What tells a thread that an asynchronous access has happened.
enum class Completion : uint8_t {
  kNone,          // The access is not asynchronous.
  kCopyGroup,     // A wait for its group of copies, or `OnAsyncArrive`.
  kBulkGroup,     // A wait for its group of bulk copies, counted apart.
  kMatrixGroup,   // A wait for its group of matrix products.
  kBarrierPhase,  // The current phase of `Access::barrier`.
};

// The path by which an access reaches memory. One through another proxy follows
// a generic one only if a proxy fence lies between them. kEither needs none.
enum class Proxy : uint8_t { kGeneric, kAsync, kTensorMap, kEither };

// The accesses that a proxy fence is for.
struct ProxyFence {
  bool async_shared = false;
  bool async_global = false;
  bool tensor_map = false;  // Acquires changed maps.
  bool tensor_map_release = false;
};

// A use of registers that an asynchronous matrix product does not allow.
struct RegisterHazard {
  enum class Kind : uint8_t { kNoWait, kNoFence };
  Kind kind = Kind::kNoWait;
  uint32_t lane = 0;
  uint32_t product = 0;  // Indices into KernelInfo::sites.
  uint32_t use = 0;      // `product`, if it comes before every fence.
};

// What is known of an instruction's accesses before it runs.
struct AccessSite {
  uint32_t id = 0;  // Index into KernelInfo::sites.
  AccessKind kind = AccessKind::kLoad;
  MemoryScope scope = MemoryScope::kSystem;  // Of a strong access.
  bool strong = false;  // Atomic, volatile, relaxed or stronger.
  bool acquire = false;
  bool release = false;
  bool is_cas = false;
  // An atomic update that cannot change anything, such as an addition of 0.
  bool only_reads = false;
  // False for an atomic whose result nothing reads.
  bool result_used = true;
  // A plain load whose value reaches the comparand of a compare-and-swap.
  bool seeds_cas = false;
  // It also gets the rest of each aligned word, which counts as no access.
  bool sees_word = false;
  Proxy proxy = Proxy::kGeneric;
  Completion completion = Completion::kNone;  // As its accesses have it.
  // An atomic of a word, in code too opaque to tell whether it stands for one
  // of a byte or a half.
  bool maybe_widened = false;
  // Volatile, and not a load that may poll a flag.
  bool volatile_data = false;
  // A load through a cache that the launch's own writes do not update.
  bool read_only = false;
  // The bytes that it accesses indivisibly; 0 if that goes with any size.
  uint8_t atomic_bytes = 0;
};

// Addresses are in the shared address space, with gaps between variables.
struct SharedVariable {
  std::string name;
  uint32_t address = 0;
  uint32_t size = 0;
};

// The names in a kernel. It refers to nothing, so it may outlive the module.
struct KernelInfo {
  std::string name;
  std::vector<KernelLocation> sites;
  std::vector<SharedVariable> shared_variables;       // In order of address.
  std::map<uint32_t, AccessSite> asynchronous_sites;  // By id.
  uint32_t dynamic_shared_address = 0;                // After all variables.
  // Null if every load's value counts as used.
  std::shared_ptr<const UseGraph> uses;
};

struct LaunchInfo {
  std::shared_ptr<const KernelInfo> kernel;
  Index3 grid;              // In blocks.
  Index3 block;             // In threads.
  Index3 cluster;           // In blocks; 1, 1, 1 for a launch without clusters.
  uint32_t shared_end = 0;  // Every valid shared address is below this.
  uint32_t workers = 1;     // Worker numbers are below this.
  const Chip* chip = nullptr;
};

struct BlockInfo {
  Index3 position;
  uint64_t index = 0;    // `position` as a linear index in the grid.
  uint64_t cluster = 0;  // The linear index of its cluster.
  uint32_t rank = 0;     // In that cluster.
};

// Lanes of one chunk whose offsets follow one rule.
struct Piece {
  enum class Step : uint8_t {
    kSame,       // Every lane accesses `offset`.
    kNext,       // Lane `first_lane + i` accesses `offset + i * Access::size`.
    kScattered,  // Each lane accesses `Access::offsets[lane]`.
  };
  uint64_t offset;  // May have wrapped below 0, if bit 0 of `mask` is clear.
  uint16_t first_lane;  // A multiple of kChunkLanes.
  uint16_t mask;        // Bit i stands for lane `first_lane + i`. Not 0.
  Step step;
};

// The values that a store is about to write.
class StoredValues {
 public:
  // Copies the `Access::size` bytes of `lane` to `bytes`. Not fast.
  virtual void Get(uint32_t lane, std::byte* bytes) const = 0;
  // True only if all lanes have the same bytes, though not of all such. Fast.
  virtual bool IsUniform() const { return false; }

 protected:
  ~StoredValues() = default;
};

// One indivisible step of an atomic, on at most 8 bytes.
struct AtomicStep {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint64_t found = 0;
  uint64_t left = 0;
};

// A barrier, other than that of the whole block.
struct SyncObject {
  enum class Kind : uint8_t {
    kNamedBarrier,
    kClusterBarrier,
    kSharedBarrier,  // An object in shared memory, which can also track copies.
  };
  Kind kind = Kind::kNamedBarrier;
  uint32_t rank = 0;  // Of the block that owns it; 0 for the cluster barrier.
  uint32_t id = 0;    // A barrier's number, or its shared address.

  bool operator==(const SyncObject&) const = default;
};

// The accesses that one instruction makes to one buffer, or to one block's
// shared memory. An instruction whose lanes reach several gives one for each.
// Offsets count from the start of the buffer; in shared memory they are shared
// addresses. Nothing in it is valid after the call.
struct Access {
  const AccessSite* site = nullptr;
  const Buffer* buffer = nullptr;  // Null for shared memory.
  uint32_t rank = 0;               // Of the block that owns the shared memory.
  const std::byte* memory = nullptr;  // Where offset 0 is, on the host.
  uint32_t size = 0;                  // For each lane: a whole vector.

  const LaneMask* lanes = nullptr;
  bool all_lanes = false;  // Every thread that the block started with.
  // Every byte is in [begin, end). The range may be wider than it need be.
  uint64_t begin = 0;
  uint64_t end = 0;
  // The offsets are `affine` if the machine knows that; a coefficient is 0
  // where the block's size is 1. Otherwise `offsets[lane]` is valid for each of
  // `lanes`, and `pieces` has the same offsets, in order of lanes.
  std::span<const Piece> pieces;
  const Affine* affine = nullptr;
  const uint64_t* offsets = nullptr;

  const StoredValues* values = nullptr;  // For a kStore.
  // In `AfterAccess` of a compare-and-swap, the lanes whose comparison held.
  const LaneMask* swapped = nullptr;
  // In `AfterAccess` of an atomic update of host-visible memory, what it did,
  // in order. Memory cannot tell, since the host may write it at any time.
  const std::vector<AtomicStep>* steps = nullptr;

  Completion completion = Completion::kNone;
  SyncObject barrier;
};

// Watches one block. One worker at a time runs all the blocks of a cluster, so
// their observers need no lock among themselves.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  // Comes first, from a launch that follows undefined values. Returns null if
  // the observer takes all bytes for defined.
  virtual DefinedBytes* FollowValues(UndefinedReads& /*reads*/) {
    return nullptr;
  }

  // Comes before memory is touched, so `access.memory` has the old bytes. The
  // lanes of one instruction take effect lowest first.
  virtual void BeforeAccess(const Access& /*access*/) {}
  // Follows `BeforeAccess` once memory was touched, if the access is strong or
  // writes to a buffer. Nothing else happens on the worker in between, so a
  // lock held across the two sees atomics in the order of their effects.
  virtual void AfterAccess(const Access& /*access*/) {}

  // Every thread that has not exited has reached a barrier.
  virtual void OnBlockBarrier() {}
  // Any other barrier. Threads arrive; then the phase completes, which the
  // observer of the block that completed it hears; then threads get past,
  // having waited for the phases completed so far.
  virtual void OnArrive(const SyncObject& /*object*/,
                        const LaneMask& /*lanes*/) {}
  virtual void OnComplete(const SyncObject& /*object*/) {}
  virtual void OnWait(const SyncObject& /*object*/, const LaneMask& /*lanes*/) {
  }
  // In each wave, those of `lanes` have had a rendezvous: at a barrier of the
  // wave, or in an instruction that accesses memory for all of them.
  virtual void OnWaveSync(const LaneMask& /*lanes*/) {}
  // Likewise, in a collective that promises no order of memory: a shuffle, say.
  virtual void OnWaveExchange(const LaneMask& /*lanes*/) {}
  virtual void OnFence(const LaneMask& /*lanes*/, Ordering /*ordering*/) {}
  // `OnArrive` and `OnWait`, for instructions that say how much they order.
  virtual void OnScopedArrive(const SyncObject& object, const LaneMask& lanes,
                              Ordering /*ordering*/) {
    OnArrive(object, lanes);
  }
  virtual void OnScopedWait(const SyncObject& object, const LaneMask& lanes,
                            Ordering /*ordering*/) {
    OnWait(object, lanes);
  }
  // Comes before `OnScopedArrive` at a barrier in shared memory, and names the
  // instruction.
  virtual void BeforeArrive(const SyncObject& /*object*/,
                            const LaneMask& /*lanes*/, uint32_t /*site*/) {}
  // One instruction of `lanes` sets up a barrier in shared memory, or needs it
  // to have been set up.
  virtual void OnBarrierAccess(const SyncObject& /*object*/,
                               const LaneMask& /*lanes*/, uint32_t /*site*/,
                               bool /*initializes*/) {}
  virtual void OnExit(const LaneMask& /*lanes*/) {}

  // Each lane closes its open group of asynchronous accesses.
  virtual void OnAsyncCommit(Completion /*group*/, const LaneMask& /*lanes*/) {}
  // Each lane has waited for all but its `pending` latest closed groups. With
  // `reads_only`, only for their reads.
  virtual void OnAsyncWait(Completion /*group*/, const LaneMask& /*lanes*/,
                           uint32_t /*pending*/, bool /*reads_only*/) {}
  // The lanes' kCopyGroup accesses so far end before this phase of `barrier`.
  virtual void OnAsyncArrive(const SyncObject& /*barrier*/,
                             const LaneMask& /*lanes*/) {}
  // It orders nothing between threads.
  virtual void OnProxyFence(const LaneMask& /*lanes*/, ProxyFence /*fence*/) {}
  virtual void OnRegisterHazard(const RegisterHazard& /*hazard*/) {}

  // `lanes` pass a gate of `KernelInfo::uses`. With a `condition`, those for
  // which it does not hold pass the next gate instead.
  virtual void OnGate(uint32_t /*gate*/, const LaneMask& /*lanes*/,
                      const LaneMask* /*condition*/) {}

  // The worker puts the unfinished block aside; any worker may take it up.
  virtual void OnPause() {}
  virtual void OnResume(uint32_t /*worker*/) {}
  // The last call: the block's whole cluster has finished, or the launch was
  // abandoned. It may follow `OnPause` directly.
  virtual void OnEnd() {}
};

// Watches one launch. One thread at a time uses a worker's number, and no
// worker is active outside `Launch::Run`.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  // Comes once, before any block.
  virtual void OnLaunch(const LaunchInfo& /*launch*/) {}
  // Returns the observer of a block that is about to start, which must stay
  // valid until its `OnEnd`, or null. Workers call this concurrently. The
  // blocks of a cluster begin together, in order of rank.
  virtual BlockObserver* BeginBlock(const BlockInfo& block,
                                    uint32_t worker) = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_OBSERVER_H_
