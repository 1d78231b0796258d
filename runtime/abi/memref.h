// Reads MLIR's memref descriptors.

#ifndef MGPU_RUNTIME_ABI_MEMREF_H_
#define MGPU_RUNTIME_ABI_MEMREF_H_

#include <cstdint>
#include <span>

#include "mgpu/mgpu.h"
#include "runtime/result.h"

namespace mgpu {

// A view of a descriptor that the caller owns.
struct MemRefView {
  // Fails if the rank is negative or absurd, the descriptor cannot be read, or
  // a size is negative.
  static Result<MemRefView> Of(int64_t rank, const MgpuMemRef* memref);

  void* aligned;
  int64_t offset;
  std::span<const int64_t> sizes;
  std::span<const int64_t> strides;
};

struct HostRange {
  void* address;
  uint64_t bytes;
};

// The bytes of the memref's elements. Fails unless they are dense and
// row-major.
Result<HostRange> DenseRange(int64_t rank, const MgpuMemRef* descriptor,
                             int64_t element_bytes);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_ABI_MEMREF_H_
