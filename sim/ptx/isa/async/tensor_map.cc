#include "sim/ptx/isa/async/tensor_map.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr int kLastType = static_cast<int>(TensorType::kTf32Ftz);
constexpr int kInterleave32 = 2;
constexpr int kMaxElementStride = 8;
constexpr int64_t kMaxAddress = (int64_t{1} << 57) - 1;
constexpr int64_t kMaxBoxBytes = 228 * 1024;

Status InRange(std::string_view what, __int128_t value, int64_t low,
               int64_t high) {
  if (value >= low && value <= high) return {};
  return Fail(Kind::kInvalidArgument,
              "a tensor map's {} is {}, and must be from {} to {}", what, value,
              low, high);
}

Status IsMultiple(std::string_view what, uint64_t value, uint64_t unit) {
  if (value % unit == 0) return {};
  return Fail(Kind::kInvalidArgument,
              "a tensor map's {} is {:#x}, and must be a multiple of {} bytes",
              what, value, unit);
}

// Checks what must hold before the values are narrowed to a map's fields.
Status CheckEnumerations(int64_t rank, int type, int interleave, int swizzle,
                         int fill) {
  MGPU_RETURN_IF_ERROR(InRange("rank", rank, 1, TensorMap::kMaxRank));
  MGPU_RETURN_IF_ERROR(InRange("data type", type, 0, kLastType));
  MGPU_RETURN_IF_ERROR(InRange("interleave mode", interleave, 0, 2));
  MGPU_RETURN_IF_ERROR(InRange("swizzle mode", swizzle, 0, 3));
  return InRange("fill mode", fill, 0, 1);
}

void AddToCounts(TensorMap& map, int step) {
  map.rank += step;
  for (uint32_t i = 0; i < TensorMap::kMaxRank; ++i) {
    map.sizes[i] += step;
    map.box[i] += step;
    map.element_strides[i] += step;
  }
}

}  // namespace

uint32_t SizeOf(TensorType type) {
  constexpr std::array<uint8_t, kLastType + 1> kSizes = {1, 2, 4, 4, 8, 8, 2,
                                                         4, 8, 2, 4, 4, 4};
  return kSizes[static_cast<int>(type)];
}

Result<TensorMap> TensorMap::Decode(const void* bytes) {
  TensorMap map;
  std::memcpy(&map, bytes, sizeof map);
  if (map.magic != kMagic && (map.magic != 0 || map.address == 0)) {
    return Fail(Kind::kInvalidArgument,
                "the 128 bytes given as a tensor map are not one that "
                "mgpuTensorMapEncodeTiled made, nor zeros that "
                "tensormap.replace gave an address");
  }
  AddToCounts(map, 1);
  MGPU_RETURN_IF_ERROR(map.Validate());
  return map;
}

Status TensorMap::Validate() const {
  MGPU_RETURN_IF_ERROR(CheckEnumerations(rank, static_cast<int>(type),
                                         interleave, swizzle, fill));
  const uint64_t unit = interleave == kInterleave32 ? 32 : 16;
  MGPU_RETURN_IF_ERROR(IsMultiple("address", address, unit));
  MGPU_RETURN_IF_ERROR(InRange("address", address, 0, kMaxAddress));
  uint64_t box_bytes = SizeOf(type);
  for (uint32_t i = 0; i < rank; ++i) {
    const auto check = [&]() -> Status {
      MGPU_RETURN_IF_ERROR(InRange("size", sizes[i], 1, int64_t{1} << 32));
      MGPU_RETURN_IF_ERROR(InRange("box size", box[i], 1, 256));
      MGPU_RETURN_IF_ERROR(
          InRange("element stride", element_strides[i], 1, kMaxElementStride));
      if (i == 0) return {};
      MGPU_RETURN_IF_ERROR(
          InRange("stride", byte_strides[i - 1], 0, (int64_t{1} << 40) - 1));
      return IsMultiple("stride", byte_strides[i - 1], unit);
    };
    if (Status status = check(); !status) {
      status.error().message +=
          Format(" (dimension {}, where 0 is the innermost)", i);
      return status;
    }
    box_bytes *= box[i] / element_strides[i];
  }
  MGPU_RETURN_IF_ERROR(InRange("box, in bytes,", box_bytes, 0, kMaxBoxBytes));
  const uint32_t row = box[0] * SizeOf(type);
  MGPU_RETURN_IF_ERROR(IsMultiple("innermost box size", row, 16));
  if (interleave != 0) {
    MGPU_RETURN_IF_ERROR(InRange("rank with interleaving", rank, 3, kMaxRank));
  } else if (swizzle != 0 && row > swizzle_bytes()) {
    return Fail(Kind::kInvalidArgument,
                "a tensor map's box has rows of {} bytes, which exceed its "
                "{}-byte swizzle",
                row, swizzle_bytes());
  }
  if (fill != 0 && type < TensorType::kF16) {
    return Fail(Kind::kInvalidArgument,
                "a tensor map of integers cannot be filled with NaN");
  }
  return {};
}

Status EncodeTensorMap(const TensorMapSpec& spec, void* map) {
  MGPU_RETURN_IF_ERROR(CheckEnumerations(
      spec.rank, spec.data_type, spec.interleave, spec.swizzle, spec.oob_fill));
  MGPU_RETURN_IF_ERROR(InRange("L2 promotion", spec.l2_promotion, 0, 3));
  TensorMap encoded = {.address = reinterpret_cast<uintptr_t>(spec.address),
                       .rank = static_cast<uint8_t>(spec.rank),
                       .type = static_cast<TensorType>(spec.data_type),
                       .interleave = static_cast<uint8_t>(spec.interleave),
                       .swizzle = static_cast<uint8_t>(spec.swizzle),
                       .fill = static_cast<uint8_t>(spec.oob_fill)};
  // A kernel may raise the rank later.
  encoded.sizes.fill(1);
  encoded.box.fill(1);
  encoded.element_strides.fill(1);
  for (uint32_t i = 0; i < spec.rank; ++i) {
    MGPU_RETURN_IF_ERROR(InRange("element stride", spec.element_strides[i], 1,
                                 kMaxElementStride));
    encoded.sizes[i] = spec.dims[i];
    encoded.box[i] = spec.box[i];
    encoded.element_strides[i] = spec.element_strides[i];
    if (i > 0) encoded.byte_strides[i - 1] = spec.byte_strides[i - 1];
  }
  MGPU_RETURN_IF_ERROR(encoded.Validate());
  AddToCounts(encoded, -1);
  std::memcpy(map, &encoded, sizeof encoded);
  return {};
}

}  // namespace mgpu::sim::ptx
