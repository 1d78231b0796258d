// Wrappers for the functions of MLIR's runner utilities that touch a memref's
// elements, since that library is not instrumented.

#include <cstddef>
#include <cstdint>

#include "tools/shims/hooks/hooks.h"

namespace mgpu::hooks {
namespace {

// A ranked descriptor, up to the sizes and strides that follow it.
struct Descriptor {
  const char* allocated;
  const char* aligned;
  int64_t offset;
};

struct Unranked {
  int64_t rank;
  const Descriptor* descriptor;
};

// Calls `touch` on each dense run of elements.
template <typename Touch>
void ForEachRun(const char* start, int64_t rank, const int64_t* sizes,
                const int64_t* strides, int64_t element_bytes, Touch touch) {
  if (rank == 0) {
    touch(start, element_bytes);
  } else if (rank == 1 && strides[0] == 1) {
    if (sizes[0] > 0) touch(start, sizes[0] * element_bytes);
  } else {
    for (int64_t i = 0; i < sizes[0]; ++i) {
      ForEachRun(start + i * strides[0] * element_bytes, rank - 1, sizes + 1,
                 strides + 1, element_bytes, touch);
    }
  }
}

void Check(decltype(Read)& access, Unranked memref, int64_t element_bytes,
           const void* caller) {
  const Descriptor* const descriptor = memref.descriptor;
  const auto* const sizes = reinterpret_cast<const int64_t*>(descriptor + 1);
  ForEachRun(descriptor->aligned + descriptor->offset * element_bytes,
             memref.rank, sizes, sizes + memref.rank, element_bytes,
             [&](const char* at, size_t bytes) { access(at, bytes, caller); });
}

}  // namespace

#define MGPU_RANKED_PRINT_HOOK(rank, type, bytes)                 \
  MGPU_HOOK void _mlir_ciface_printMemref##rank##d##type(         \
      const Descriptor* memref) {                                 \
    Check(Read, {rank, memref}, bytes, MGPU_CALLER);              \
    MGPU_HIDDEN(_mlir_ciface_printMemref##rank##d##type)(memref); \
  }

#define MGPU_HOOKS_OF_TYPE(type, bytes)                                      \
  MGPU_RANKED_PRINT_HOOK(1, type, bytes)                                     \
  MGPU_HOOK void printMemref##type(int64_t rank, const Descriptor* memref) { \
    Check(Read, {rank, memref}, bytes, MGPU_CALLER);                         \
    MGPU_HIDDEN(printMemref##type)(rank, memref);                            \
  }                                                                          \
  MGPU_HOOK void _mlir_ciface_printMemref##type(const Unranked* memref) {    \
    Check(Read, *memref, bytes, MGPU_CALLER);                                \
    MGPU_HIDDEN(_mlir_ciface_printMemref##type)(memref);                     \
  }                                                                          \
  MGPU_HOOK int64_t verifyMemRef##type(int64_t rank, const Descriptor* a,    \
                                       const Descriptor* b) {                \
    Check(Read, {rank, a}, bytes, MGPU_CALLER);                              \
    Check(Read, {rank, b}, bytes, MGPU_CALLER);                              \
    return MGPU_HIDDEN(verifyMemRef##type)(rank, a, b);                      \
  }                                                                          \
  MGPU_HOOK int64_t _mlir_ciface_verifyMemRef##type(const Unranked* a,       \
                                                    const Unranked* b) {     \
    Check(Read, *a, bytes, MGPU_CALLER);                                     \
    Check(Read, *b, bytes, MGPU_CALLER);                                     \
    return MGPU_HIDDEN(_mlir_ciface_verifyMemRef##type)(a, b);               \
  }

MGPU_HOOKS_OF_TYPE(I8, 1)
MGPU_HOOKS_OF_TYPE(I16, 2)
MGPU_HOOKS_OF_TYPE(I32, 4)
MGPU_HOOKS_OF_TYPE(I64, 8)
MGPU_HOOKS_OF_TYPE(Ind, 8)
MGPU_HOOKS_OF_TYPE(F16, 2)
MGPU_HOOKS_OF_TYPE(BF16, 2)
MGPU_HOOKS_OF_TYPE(F32, 4)
MGPU_HOOKS_OF_TYPE(F64, 8)
MGPU_HOOKS_OF_TYPE(C32, 8)
MGPU_HOOKS_OF_TYPE(C64, 16)
MGPU_RANKED_PRINT_HOOK(0, F32, 4)
MGPU_RANKED_PRINT_HOOK(2, F32, 4)
MGPU_RANKED_PRINT_HOOK(3, F32, 4)
MGPU_RANKED_PRINT_HOOK(4, F32, 4)

MGPU_HOOK void memrefCopy(int64_t element_bytes, const Unranked* from,
                          const Unranked* to) {
  static const auto copy = MGPU_HIDDEN(memrefCopy);
  Check(Read, *from, element_bytes, MGPU_CALLER);
  Check(Write, *to, element_bytes, MGPU_CALLER);
  copy(element_bytes, from, to);
}

}  // namespace mgpu::hooks
