// The generic address space.
//
// A global address is a generic one. Each other address space is a 4 GiB window
// that starts where no host address can be.

#ifndef MGPU_SIM_MACHINE_ADDRESS_H_
#define MGPU_SIM_MACHINE_ADDRESS_H_

#include <cstdint>

namespace mgpu::sim {

// What an instruction says of its address.
enum class AddressSpace : uint8_t {
  kGeneric,
  kGlobal,
  kShared,         // Of the thread's own block.
  kClusterShared,  // Of any block of its cluster.
  kLocal,
  kConst,
  kParam,
};

inline constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
inline constexpr uint64_t kSharedWindow = 0x0A51'0000'0000'0000;
inline constexpr uint64_t kConstWindow = 0x0AC0'0000'0000'0000;
// Kernel parameters are in this window too, since a kParam load through a
// pointer may reach either them or a function's parameters, which are in local
// memory.
inline constexpr uint64_t kLocalWindow = 0x0A10'0000'0000'0000;
inline constexpr uint64_t kStackAddress = 0x2000'0000;
inline constexpr uint64_t kKernelParamAddress = 0x4000'0000;
// The address of function i is `kFunctionWindow + i * kFunctionStride`.
inline constexpr uint64_t kFunctionWindow = 0x0AF0'0000'0000'0000;
inline constexpr uint64_t kFunctionStride = 16;

// A shared address has 0 in the bits from here up if it is in the thread's own
// block, or else one more than the rank of a block in the cluster.
inline constexpr int kSharedRankShift = 24;
inline constexpr uint64_t kSharedOffsetMask = (1 << kSharedRankShift) - 1;

// What must be added to an address in `space` to make it generic.
constexpr uint64_t WindowOf(AddressSpace space) {
  switch (space) {
    case AddressSpace::kShared:
    case AddressSpace::kClusterShared:
      return kSharedWindow;
    case AddressSpace::kLocal:
    case AddressSpace::kParam:
      return kLocalWindow;
    case AddressSpace::kConst:
      return kConstWindow;
    default:
      return 0;
  }
}

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_ADDRESS_H_
