// What the checker keeps of an access: who, when, where in the code, and how.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_EVENT_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_EVENT_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/check/shadow/line.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// Counts the synchronizations of a cluster, or of a block that is in none.
using Time = uint32_t;

// "Atomic" includes volatile, and relaxed or stronger.
enum class Mode : uint8_t {
  kRead,
  kWrite,
  kAtomicRead,  // Also the plain load that seeds a compare-and-swap.
  kAtomicWrite,
  kAtomicUpdate,
};

constexpr bool IsAtomic(Mode mode) { return mode >= Mode::kAtomicRead; }
constexpr bool Writes(Mode mode) {
  return mode != Mode::kRead && mode != Mode::kAtomicRead;
}
constexpr bool IsStore(Mode mode) {
  return mode == Mode::kWrite || mode == Mode::kAtomicWrite;
}
// Whether two accesses to a byte race unless one happens before the other,
// whatever their manner.
constexpr bool Conflicts(Mode a, Mode b) {
  return (Writes(a) || Writes(b)) && !(IsAtomic(a) && IsAtomic(b));
}

// How far apart two threads of a launch are, or how far a scope goes.
enum class Reach : uint8_t { kBlock, kCluster, kDevice };
inline constexpr std::array kReaches = {Reach::kBlock, Reach::kCluster,
                                        Reach::kDevice};

constexpr Reach ReachOf(MemoryScope scope) {
  return static_cast<Reach>(std::min(scope, MemoryScope::kDevice));
}

// What decides, beside its mode, with which accesses an access races.
struct Manner {
  enum class Role : uint8_t {
    kOrdinary,
    kVolatileData,
    kReadOnly,
    kMaybeWidened
  };

  bool Reaches(const Manner& other, Reach distance) const {
    return distance <= std::min(reach, other.reach);
  }
  bool FitsSize(const Manner& other) const {
    return size == other.size || size == 0 || other.size == 0;
  }
  // Of two atomic accesses. PTX calls such a pair morally strong.
  bool IsAtomicWith(const Manner& other, Reach distance) const {
    return Reaches(other, distance) && FitsSize(other) &&
           (role != Role::kVolatileData || other.role != Role::kVolatileData);
  }

  Reach reach = Reach::kDevice;
  Role role = Role::kOrdinary;
  // The bit width of `AccessSite::atomic_bytes`; for a plain store, of its size
  // if that is less than a word. A bulk store has a size that no other has, so
  // that it stands for no generic store in a history.
  uint8_t size = 0;
  static constexpr uint8_t kBulkSize = 7;
};

// One instruction, as one block ran it once.
class AccessRecord {
 public:
  AccessRecord() = default;
  AccessRecord(uint32_t its_block, Time its_time, uint32_t site, Mode mode,
               bool observes, bool sees_word = false)
      : block(its_block),
        time(its_time),
        bits_(site << kSiteShift | static_cast<uint32_t>(mode) << 1 |
              (observes ? 1 : 0) | (sees_word ? kSeesWord : 0)) {}

  uint32_t site() const { return bits_ >> kSiteShift; }
  Mode mode() const { return static_cast<Mode>(bits_ % kSeesWord >> 1); }
  // An atomic read whose value the thread goes on with. It is after the atomic
  // writes to its bytes so far.
  bool observes() const { return (bits_ & 1) != 0; }
  // The same then goes for the other bytes of their words.
  bool sees_word() const { return (bits_ & kSeesWord) != 0; }

  Manner manner() const {
    return {static_cast<Reach>((bits_ >> kReachShift & 3) ^ kWidest),
            static_cast<Manner::Role>(bits_ >> kRoleShift & 3),
            static_cast<uint8_t>(bits_ >> kSizeShift & 7)};
  }
  // For a record whose manner is still the default.
  AccessRecord With(Manner manner) const {
    AccessRecord record = *this;
    record.bits_ |= (static_cast<uint32_t>(manner.reach) ^ kWidest)
                        << kReachShift |
                    static_cast<uint32_t>(manner.role) << kRoleShift |
                    uint32_t{manner.size} << kSizeShift;
    return record;
  }
  // Whether the two have one mode and one manner.
  bool IsLike(const AccessRecord& other) const {
    return ((bits_ ^ other.bits_) & ~(kSeesWord | 1)) % (1 << kSiteShift) == 0;
  }

  // Whether the two differ at most in their blocks and times.
  bool IsRepeatOf(const AccessRecord& other) const {
    return bits_ == other.bits_;
  }

  bool operator==(const AccessRecord&) const = default;

  uint32_t block = 0;
  Time time = 0;

 private:
  static constexpr uint32_t kSeesWord = 1 << 4;
  static constexpr auto kWidest = static_cast<uint32_t>(Reach::kDevice);
  static constexpr int kReachShift = 5;
  static constexpr int kRoleShift = 7;
  static constexpr int kSizeShift = 9;
  static constexpr int kSiteShift = 12;

  uint32_t bits_ = 0;
};

// Whether accesses to a byte, by threads so far apart, race unless one happens
// before the other.
inline bool Conflicts(const AccessRecord& a, const AccessRecord& b,
                      Reach distance) {
  if (!Writes(a.mode()) && !Writes(b.mode())) return false;
  if (IsAtomic(a.mode()) && IsAtomic(b.mode())) {
    // A volatile store may clear a flag or open a lock, but then the other side
    // looks at what it finds.
    const auto overwrites = [](const AccessRecord& store,
                               const AccessRecord& other) {
      return store.manner().role == Manner::Role::kVolatileData &&
             Writes(store.mode()) && Writes(other.mode()) && !other.observes();
    };
    return !a.manner().IsAtomicWith(b.manner(), distance) || overwrites(a, b) ||
           overwrites(b, a);
  }
  const auto may_be_beside = [](Manner atomic, Manner plain) {
    return atomic.role == Manner::Role::kMaybeWidened && plain.size != 0;
  };
  return !may_be_beside(a.manner(), b.manner()) &&
         !may_be_beside(b.manner(), a.manner());
}

// `bytes / stride`, without a division for the usual strides.
constexpr uint32_t Quotient(uint32_t bytes, uint32_t stride) {
  return (stride & (stride - 1)) == 0 ? bytes >> std::countr_zero(stride)
                                      : bytes / stride;
}

// Which thread touched each byte of a line.
class Owners {
 public:
  static constexpr uint32_t kLongestStride = 32;

  Owners() = default;
  // Byte b belongs to thread `first + step * ((b + phase) / stride)`, modulo
  // 2048. `phase` is below `stride`.
  constexpr Owners(uint32_t first, int32_t step, uint32_t stride,
                   uint32_t phase)
      : bits_((first & kThreadMask) | (step & kThreadMask) << kStepShift |
              (stride - 1) << kStrideShift | phase << kPhaseShift) {}
  static constexpr Owners Only(uint32_t thread) { return {thread, 0, 1, 0}; }

  uint32_t ThreadAt(uint32_t byte) const {
    if (step() == 0) return bits_ & kThreadMask;
    return (bits_ + step() * ShareOf(byte)) & kThreadMask;
  }
  // A run of bytes from `byte` on that belongs to one thread ends here.
  uint32_t EndOfShare(uint32_t byte) const {
    if (step() == 0) return kLineBytes;
    return (ShareOf(byte) + 1) * stride() - phase();
  }

  bool operator==(const Owners&) const = default;

 private:
  static constexpr uint32_t kThreadMask = 2047;
  static constexpr int kStepShift = 11;
  static constexpr int kStrideShift = 22;
  static constexpr int kPhaseShift = 27;

  uint32_t step() const { return bits_ >> kStepShift & kThreadMask; }
  uint32_t stride() const {
    return (bits_ >> kStrideShift) % kLongestStride + 1;
  }
  uint32_t phase() const { return bits_ >> kPhaseShift; }
  uint32_t ShareOf(uint32_t byte) const {
    return Quotient(byte + phase(), stride());
  }

  uint32_t bits_ = 0;
};

// An event's part in one line.
struct LineAccess {
  LineMask mask = 0;
  AccessRecord event = {};
  Owners owners;
};

// Calls `visit(share, thread of a, thread of b)` for the parts of `mask` in
// which neither thread changes.
template <typename Visit>
void ForEachShare(LineMask mask, Owners a, Owners b, Visit visit) {
  while (mask != 0) {
    const uint32_t byte = std::countr_zero(mask);
    const LineMask share =
        mask & FirstBytes(std::min({a.EndOfShare(byte), b.EndOfShare(byte),
                                    uint32_t{kLineBytes}}));
    visit(share, a.ThreadAt(byte), b.ThreadAt(byte));
    mask &= ~share;
  }
}

// Why two accesses race.
struct Diagnosis {
  enum class Lack : uint8_t {
    kOrder,  // Nothing more is known.
    kRelease,
    kReleaseScope,
    kAcquire,
    kAtomicScope,
    kOneSize,
    kAtomicity,
    kWaveBarrier,
    kCoherentLoad,
  };

  Lack lack = Lack::kOrder;
  Reach distance = Reach::kBlock;
  bool warning = false;  // No hardware is known to get it wrong.
};

// Conflicting accesses of two threads that nothing orders. It is a race unless
// both store the same value.
struct Conflict {
  struct Party {
    AccessRecord event = {};
    uint32_t thread = 0;
  };

  uint64_t line = 0;
  LineMask mask = 0;
  Party earlier;
  Party later;
  bool in_flight = false;  // `earlier` is asynchronous, and not waited for.
  Diagnosis diagnosis = {};
  uint64_t occurrences = 1;  // 0 if other conflicts count for it.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_EVENT_H_
