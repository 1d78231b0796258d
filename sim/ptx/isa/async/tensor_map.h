// Tensor maps: the 128 bytes that tell a bulk copy how a tensor is laid out.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_TENSOR_MAP_H_
#define MGPU_SIM_PTX_ISA_ASYNC_TENSOR_MAP_H_

#include <array>
#include <cstdint>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu::sim::ptx {

// In the order of CUtensorMapDataType.
enum class TensorType : uint8_t {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kF64,
  kBf16,
  kF32Ftz,
  kTf32,
  kTf32Ftz,
};

uint32_t SizeOf(TensorType type);

// The simulator's own encoding, which is as opaque to programs as the driver's.
// Dimension 0 is the innermost. A kernel may change fields, or build the whole
// from zeros. In memory, as on the GPU, the rank, sizes, box and element
// strides are each less by one, so a field that was never set means 1.
struct TensorMap {
  static constexpr uint64_t kMagic = 0x70616d2d7570676d;  // "mgpu-map"
  static constexpr uint32_t kMaxRank = TensorMapSpec::kMaxRank;
  static constexpr uint32_t kAlignment = 64;  // In a kernel.

  // Reads the 128 bytes of a map in memory, and validates them.
  static Result<TensorMap> Decode(const void* bytes);
  // Fails with kInvalidArgument where the driver of an H100 would.
  Status Validate() const;

  // The width of the rows that are swizzled: 16 if nothing moves.
  uint32_t swizzle_bytes() const { return 16U << swizzle; }

  uint64_t magic = kMagic;  // 0 in a map that a kernel built.
  uint64_t address = 0;
  std::array<uint64_t, kMaxRank> sizes = {};
  std::array<uint64_t, kMaxRank - 1> byte_strides = {};  // From dimension 1 on.
  std::array<uint32_t, kMaxRank> box = {};
  std::array<uint8_t, kMaxRank> element_strides = {};
  uint8_t rank = 0;
  TensorType type = TensorType::kU8;
  uint8_t interleave = 0;  // These three are the driver's enumerations.
  uint8_t swizzle = 0;
  uint8_t fill = 0;
  std::array<uint8_t, 10> unused = {};
};
static_assert(sizeof(TensorMap) == TensorMapSpec::kEncodedBytes);

// Does what cuTensorMapEncodeTiled does: checks `spec`, and then writes 128
// bytes to `map`.
Status EncodeTensorMap(const TensorMapSpec& spec, void* map);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_TENSOR_MAP_H_
