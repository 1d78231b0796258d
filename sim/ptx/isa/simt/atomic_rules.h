// What each atomic operation makes of the value in memory.

#ifndef MGPU_SIM_PTX_ISA_SIMT_ATOMIC_RULES_H_
#define MGPU_SIM_PTX_ISA_SIMT_ATOMIC_RULES_H_

#include <cstdint>

#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

enum class AtomicOperation : uint8_t {
  kAdd,
  kAnd,
  kOr,
  kXor,
  kInc,
  kDec,
  kMin,
  kMax,
  kExch,
  kCas,
};

// Returns the new value. All are extended with zeros; only a kCas uses `c`.
using AtomicRule = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

// Returns null if the operation does not take the type. In global memory, a
// .f32 addition flushes subnormal numbers to zero.
AtomicRule FindAtomicRule(AtomicOperation operation, Type type, bool global);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_ATOMIC_RULES_H_
