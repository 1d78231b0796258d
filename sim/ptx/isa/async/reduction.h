// The operations with which an asynchronous copy can combine what it writes.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_REDUCTION_H_
#define MGPU_SIM_PTX_ISA_ASYNC_REDUCTION_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/simt/atomic_rules.h"

namespace mgpu::sim::ptx {

struct Reduction {
  // Whether the hardware has the operation for the type.
  bool Exists() const;
  // Combines `values` into `target`, which is aligned, atomically for each
  // element.
  void Apply(std::span<const std::byte> values, std::byte* target) const;

  AtomicOperation operation = AtomicOperation::kAdd;
  TensorType type = TensorType::kU32;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_REDUCTION_H_
