// The C ABI: tensor maps.

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"
#include "runtime/abi/memref.h"
#include "support/probe.h"

using mgpu::Backend;
using mgpu::Fail;
using mgpu::Kind;
using mgpu::MemRefView;
using mgpu::Result;
using mgpu::Status;
using mgpu::TensorMapSpec;

namespace {

Status CheckRank(int64_t rank) {
  if (rank >= 1 && rank <= int64_t{TensorMapSpec::kMaxRank}) return {};
  return Fail(Kind::kInvalidArgument,
              "a tensor map's rank must be from 1 to {}, not {}",
              TensorMapSpec::kMaxRank, rank);
}

template <typename T, size_t kCapacity>
Status CopyArray(const char* name, const T* from, size_t count,
                 std::array<T, kCapacity>& to) {
  if (mgpu::ReadableBytes(from, count * sizeof(T)) < count * sizeof(T)) {
    return Fail(Kind::kInvalidArgument,
                "the tensor map's {} at {} cannot be read", name,
                static_cast<const void*>(from));
  }
  std::copy_n(from, count, to.begin());
  return {};
}

Result<uint64_t> ElementBytes(int data_type) {
  // In the order of CUtensorMapDataType.
  constexpr std::array<uint8_t, 13> kBytes = {1, 2, 4, 4, 8, 8, 2,
                                              4, 8, 2, 4, 4, 4};
  if (static_cast<size_t>(data_type) < kBytes.size()) return kBytes[data_type];
  return Fail(Kind::kInvalidArgument,
              "a tensor map's data type must be from 0 to {}, not {}",
              kBytes.size() - 1, data_type);
}

// A memref lists its outermost dimension first, and a tensor map its innermost.
Status SetShape(const MemRefView& memref, const int64_t* outermost_first_box,
                TensorMapSpec& spec) {
  MGPU_ASSIGN_OR_RETURN(const uint64_t element_bytes,
                        ElementBytes(spec.data_type));
  spec.rank = memref.sizes.size();
  spec.address = memref.aligned;
  std::array<int64_t, TensorMapSpec::kMaxRank> box;
  MGPU_RETURN_IF_ERROR(CopyArray("box", outermost_first_box, spec.rank, box));
  for (size_t i = 0; i < spec.rank; ++i) {
    const size_t from = spec.rank - 1 - i;
    spec.dims[i] = memref.sizes[from];
    // The backend refuses either end of the range.
    spec.box[i] =
        std::clamp<int64_t>(box[from], 0, std::numeric_limits<uint32_t>::max());
    spec.element_strides[i] = 1;
    if (i > 0) spec.byte_strides[i - 1] = memref.strides[from] * element_bytes;
  }
  return {};
}

Result<void*> EncodeOnDevice(Backend& backend, const TensorMapSpec& spec) {
  alignas(TensorMapSpec::kEncodedBytes)
      std::array<std::byte, TensorMapSpec::kEncodedBytes>
          map;
  MGPU_RETURN_IF_ERROR(backend.EncodeTensorMap(spec, map.data()));
  MGPU_ASSIGN_OR_RETURN(
      void* on_device,
      backend.Allocate(map.size(), /*host_shared=*/false, nullptr));
  MGPU_RETURN_IF_ERROR(
      backend.Copy(on_device, map.data(), map.size(), nullptr));
  MGPU_RETURN_IF_ERROR(backend.SynchronizeStream(nullptr));
  return on_device;
}

}  // namespace

void mgpuTensorMapEncodeTiled(void* map, int data_type, uint32_t rank,
                              void* address, const uint64_t* dims,
                              const uint64_t* byte_strides, const uint32_t* box,
                              const uint32_t* element_strides, int interleave,
                              int swizzle, int l2_promotion, int oob_fill) {
  TensorMapSpec spec = {.data_type = data_type,
                        .rank = rank,
                        .address = address,
                        .interleave = interleave,
                        .swizzle = swizzle,
                        .l2_promotion = l2_promotion,
                        .oob_fill = oob_fill};
  MGPU_ENTRY(map, data_type, rank, address,
             swizzle)([&](Backend& backend) -> Status {
    if (mgpu::WritableBytes(map, TensorMapSpec::kEncodedBytes) <
        TensorMapSpec::kEncodedBytes) {
      return Fail(Kind::kInvalidArgument,
                  "the tensor map at {} cannot be written", map);
    }
    MGPU_RETURN_IF_ERROR(CheckRank(rank));
    MGPU_RETURN_IF_ERROR(CopyArray("dims", dims, rank, spec.dims));
    MGPU_RETURN_IF_ERROR(
        CopyArray("strides", byte_strides, rank - 1, spec.byte_strides));
    MGPU_RETURN_IF_ERROR(CopyArray("box", box, rank, spec.box));
    MGPU_RETURN_IF_ERROR(CopyArray("element strides", element_strides, rank,
                                   spec.element_strides));
    return backend.EncodeTensorMap(spec, map);
  });
}

void* mgpuTensorMapEncodeTiledMemref(int64_t rank, const MgpuMemRef* memref,
                                     int data_type, int interleave, int swizzle,
                                     int l2_promotion, int oob_fill,
                                     const int64_t* box) {
  TensorMapSpec spec = {.data_type = data_type,
                        .interleave = interleave,
                        .swizzle = swizzle,
                        .l2_promotion = l2_promotion,
                        .oob_fill = oob_fill};
  return MGPU_ENTRY(rank, memref, data_type,
                    swizzle)([&](Backend& backend) -> Result<void*> {
    MGPU_RETURN_IF_ERROR(CheckRank(rank));
    MGPU_ASSIGN_OR_RETURN(const MemRefView view, MemRefView::Of(rank, memref));
    MGPU_RETURN_IF_ERROR(SetShape(view, box, spec));
    return EncodeOnDevice(backend, spec);
  });
}
