#include "runtime/abi/memref.h"

#include <algorithm>

#include "support/probe.h"

namespace mgpu {

Result<MemRefView> MemRefView::Of(int64_t rank, const MgpuMemRef* memref) {
  constexpr int64_t kHighestRank = 1024;
  if (rank < 0 || rank > kHighestRank) {
    return Fail(Kind::kInvalidArgument,
                "the memref's rank is {}, not from 0 to {}", rank,
                kHighestRank);
  }
  const size_t bytes = sizeof(MgpuMemRef) + 2 * rank * sizeof(int64_t);
  if (ReadableBytes(memref, bytes) < bytes) {
    return Fail(Kind::kInvalidArgument,
                "the memref descriptor at {} cannot be read",
                static_cast<const void*>(memref));
  }
  const std::span sizes(reinterpret_cast<const int64_t*>(memref + 1), rank);
  for (const int64_t size : sizes) {
    if (size < 0)
      return Fail(Kind::kInvalidArgument, "the memref has the negative size {}",
                  size);
  }
  return MemRefView{memref->aligned, memref->offset, sizes,
                    std::span(sizes.data() + rank, rank)};
}

Result<HostRange> DenseRange(int64_t rank, const MgpuMemRef* descriptor,
                             int64_t element_bytes) {
  MGPU_ASSIGN_OR_RETURN(const MemRefView memref,
                        MemRefView::Of(rank, descriptor));
  if (element_bytes <= 0) {
    return Fail(Kind::kInvalidArgument,
                "the memref's elements have {} bytes each", element_bytes);
  }
  void* start = reinterpret_cast<void*>(
      reinterpret_cast<uintptr_t>(memref.aligned) +
      static_cast<uint64_t>(memref.offset) * element_bytes);
  if (std::ranges::count(memref.sizes, 0) > 0) return HostRange{start, 0};
  int64_t bytes = element_bytes;
  for (size_t i = memref.sizes.size(); i-- > 0;) {
    // Nothing ever steps along a dimension of size 1.
    if (memref.sizes[i] != 1 && memref.strides[i] != bytes / element_bytes) {
      return Fail(Kind::kInvalidArgument,
                  "the memref is not dense and row-major: dimension {} has "
                  "stride {}, not {}",
                  i, memref.strides[i], bytes / element_bytes)
          .WithAdvice("Register the whole buffer that it is a view of.");
    }
    if (__builtin_mul_overflow(bytes, memref.sizes[i], &bytes)) {
      return Fail(Kind::kInvalidArgument,
                  "the memref's size overflows 64 bits");
    }
  }
  return HostRange{start, static_cast<uint64_t>(bytes)};
}

}  // namespace mgpu
