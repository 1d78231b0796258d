// The memory that a block can reach. Every access is checked here.

#ifndef MGPU_SIM_MACHINE_MEMORY_H_
#define MGPU_SIM_MACHINE_MEMORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/aligned_bytes.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

// A range of generic addresses that are valid, and where their bytes are: one
// buffer, one variable, or a kernel's arguments.
struct Window {
  enum class Kind : uint8_t {
    kBuffer,
    kShared,
    kReadOnly,  // Constant memory, or the kernel's arguments.
    kFrame,     // A local variable.
    kStack,     // Local memory from `alloca` or recursion; lanes' ends differ.
  };

  bool Contains(uint64_t address, uint64_t bytes) const {
    const uint64_t offset = address - begin;  // Wraps if below.
    return offset < size && bytes <= size - offset;
  }
  bool Allows(AddressSpace space, AccessKind access) const {
    return ((access == AccessKind::kLoad ? loads : stores) >>
                static_cast<int>(space) &
            1) != 0;
  }
  bool is_local() const { return kind >= Kind::kFrame; }
  bool is_observed() const { return kind <= Kind::kShared; }

  uint64_t begin = 0;
  uint64_t size = 0;
  uint64_t origin = 0;          // The address that has offset 0.
  std::byte* memory = nullptr;  // Where offset 0 is, unless it is local.
  const Buffer* buffer = nullptr;
  uint32_t rank = 0;  // Of the block that owns shared memory.
  Kind kind = Kind::kBuffer;
  uint8_t loads = 0;  // A bit for each `AddressSpace` that may name it.
  uint8_t stores = 0;
};

// What an instruction asks of memory, but for the addresses.
struct Request {
  const AccessSite* site = nullptr;
  AddressSpace space = AddressSpace::kGeneric;
  uint32_t size = 0;       // In bytes, for each lane. Not 0.
  uint32_t alignment = 1;  // A power of two.
  // For the observer, if the access is asynchronous.
  Completion completion = Completion::kNone;
  SyncObject barrier;
};

// The check of an op's affine address, kept for the op's next run. It holds for
// any address with the same coefficients whose base is within reach.
struct Route {
  const Op* op = nullptr;
  uint64_t generation = 0;  // Of the block's windows.
  Affine lowest;            // As the address register has it.
  uint64_t width_mask = 0;  // The bits of that register.
  uint64_t reach = 0;       // How far above `lowest.base` a base may be.
  const Window* window = nullptr;
  Affine offsets;  // Of `lowest`, in the window.
  // The range of `offsets - offsets.base`.
  int64_t spread_min = 0;
  int64_t spread_max = 0;
};

// Checked bytes that lie in one piece on the host.
struct CheckedBytes {
  std::byte* bytes = nullptr;
  const Buffer* buffer = nullptr;
  bool is_shared = false;
  uint32_t rank = 0;    // Of the block that owns shared memory.
  uint64_t offset = 0;  // In the buffer, or the shared address in that block.
};

// Stands for memory while an op is rehearsed: run to see what its results
// depend on, with no effect.
class RehearsedMemory {
 public:
  // Returns the `request.size` bytes, which are valid until the op returns.
  virtual const std::byte* Read(const Request& request, uint32_t lane,
                                const CheckedBytes& place) = 0;
  virtual void Write(uint32_t lane, const CheckedBytes& place,
                     std::span<const std::byte> bytes) = 0;

 protected:
  ~RehearsedMemory() = default;
};

// Addresses are generic. Each method that can fail faults the block in the name
// of `op`, whose handler must then return without touching anything.
class BlockMemory {
 public:
  explicit BlockMemory(Block& block) : block_(block) {}

  // Checks one lane's access, without observing it. Local memory is refused.
  std::optional<CheckedBytes> Resolve(const Op& op, const Request& request,
                                      uint32_t lane, uint64_t address);

  // Checked and observed accesses, in any address space. Each of `lanes` has
  // its address at `addresses[lane]` and its bytes at `data + lane *
  // request.size`.
  bool Load(const Op& op, const Request& request, const LaneMask& lanes,
            const uint64_t* addresses, std::byte* data);
  bool Store(const Op& op, const Request& request, const LaneMask& lanes,
             const uint64_t* addresses, const std::byte* data);

  // If it is set, `Load` and `Store` use it. So must an op that can be
  // rehearsed and touches what `Resolve` returns.
  RehearsedMemory* rehearsed() const { return rehearsed_; }
  void set_rehearsed(RehearsedMemory* memory) { rehearsed_ = memory; }

  // What a read of `place` gets.
  const std::byte* BytesAt(const Request& request, uint32_t lane,
                           const CheckedBytes& place) const {
    return rehearsed_ != nullptr ? rehearsed_->Read(request, lane, place)
                                 : place.bytes;
  }

  // The block's shared memory, indexed by shared address.
  std::byte* shared() const { return shared_.data(); }
  // In a bundle, how far each block's is from the one before. Else 0.
  uint64_t shared_stride() const { return shared_stride_; }
  // Moves the checked offsets of each lane in a bundle's shared memory to its
  // own block's.
  void SpreadOverBundle(const Window& window, Access& access) {
    if (shared_stride_ != 0 && window.kind == Window::Kind::kShared)
      Spread(access);
  }

  // For fast paths.

  // Returns the window of one lane's access. It is valid until the next call.
  const Window* Find(const Op& op, const Request& request, uint32_t lane,
                     uint64_t address);
  // The window that `site` is likeliest to use. It may be empty, or not allow
  // the access.
  const Window& Guess(const AccessSite& site) const {
    return windows_[sites_[site.id].guess];
  }
  Route& RouteOf(const Op& op) { return routes_[op.site]; }
  // It changes whenever a window that `Guess` has returned does.
  uint64_t generation() const { return generation_; }
  // How far `offset` is from the one that `site` last gave.
  uint64_t Advance(const AccessSite& site, uint64_t offset) {
    return offset - std::exchange(sites_[site.id].offset, offset);
  }

  // Local memory is interleaved: a row has one 4-byte word of every lane.
  static constexpr uint32_t kLocalWordBytes = 4;
  std::byte* Local(uint32_t lane, uint64_t offset) const {
    return local_.data() + offset / kLocalWordBytes * local_row_bytes_ +
           lane * kLocalWordBytes + offset % kLocalWordBytes;
  }
  // Comes before all the active lanes access it at one offset.
  void NoteLocalAccess(const AccessSite& site, uint64_t offset, uint32_t size);
  // How many bytes of the stack each lane uses.
  uint32_t stack_top(uint32_t lane) const {
    return stack_tops_.empty() ? 0 : stack_tops_[lane];
  }
  bool SetStackTop(const Op& op, uint32_t lane, uint64_t top);
  uint64_t HashLocal() const;

  // For a new launch. Returns false if the host lacks the memory.
  [[nodiscard]] bool Bind();
  // For a new block of that launch.
  void Start();
  void ForgetWindows();
  // Whether it has found host-visible memory since it last forgot its windows.
  bool saw_host_memory() const { return saw_host_memory_; }

 private:
  static constexpr size_t kWindows = 32;

  struct SiteHistory {
    uint64_t offset = 0;
    size_t guess = 0;  // Index into `windows_`.
  };

  void Spread(Access& access);

  Block& block_;
  RehearsedMemory* rehearsed_ = nullptr;
  std::vector<SiteHistory> sites_;
  std::vector<Route> routes_;  // By site.
  uint64_t generation_ = 0;
  uint64_t shared_stride_ = 0;
  std::array<Window, kWindows> windows_;
  size_t windows_made_ = 0;
  Window passing_;  // One that may not be kept.
  bool saw_host_memory_ = false;

  AlignedBytes shared_;
  AlignedBytes local_;
  uint64_t local_row_bytes_ = 0;
  std::vector<uint32_t> stack_tops_;  // Empty until the stack is used.
};

// Tells the block's observer of one lane's access to `place`, which the caller
// makes while this object lives. `stored` is what a kStore writes. A write
// counts as progress.
class ObservedAccess : private StoredValues {
 public:
  ObservedAccess(Block& block, const Request& request, uint32_t lane,
                 const CheckedBytes& place, const std::byte* stored = nullptr);
  ~ObservedAccess();
  ObservedAccess(const ObservedAccess&) = delete;
  ObservedAccess& operator=(const ObservedAccess&) = delete;

 private:
  struct Details {
    LaneMask lanes;
    Piece piece;
    Affine affine;
    Access access;
  };

  void Get(uint32_t lane, std::byte* bytes) const override;

  BlockObserver* observer_;
  const std::byte* stored_;
  std::optional<Details> details_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_MEMORY_H_
