// The handlers that exist once for each set of vector instructions.

#ifndef MGPU_SIM_MACHINE_VECTOR_OPS_H_
#define MGPU_SIM_MACHINE_VECTOR_OPS_H_

#include <cstdint>
#include <string>
#include <unordered_map>

#include "runtime/options.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/code.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/machine/shape.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::exec {

// A pure op with one output.
struct VectorOp {
  Handler run = nullptr;
  // A letter for the output and for each input: p for a predicate, w for 32-bit
  // lanes, d for 64-bit lanes.
  std::string widths;
};

struct VectorOps {
  Simd level = Simd::kPortable;

  // By PTX spelling. One that can meet lanes whose result is unusual, such as a
  // division by zero, needs a `ScalarCall` as its payload.
  std::unordered_map<std::string, VectorOp> by_spelling;

  // `op.a` is the predicate, and `op.immediate` is 1 to branch where it is
  // false.
  Handler branch_forward = nullptr;
  Handler branch_back = nullptr;

  // Weak accesses, whose payload is a `Transfer` of elements of `type`.
  Handler (*load)(ptx::Type type) = nullptr;
  Handler (*store)(ptx::Type type) = nullptr;
  // Describes the active lanes' accesses at `op.a + op.immediate`, if all are
  // valid and in one window, which it returns. Else null; it may have faulted.
  const Window* (*plan)(Block& block, const Op& op, const Request& request,
                        Access& access) = nullptr;

  // Writes `value` to every lane of an array of 32-bit or 64-bit lanes.
  void (*fill)(const BlockShape& shape, const Affine& value, Width width,
               void* lanes) = nullptr;
  // In each of `warps`, `to[i] = from[sources[i]]`. They may be one array.
  void (*permute)(uint32_t warps, const uint32_t* sources, const uint32_t* from,
                  uint32_t* to) = nullptr;
};

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_VECTOR_OPS_H_
