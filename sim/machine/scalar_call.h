// Runs a `LaneFunction` one lane at a time.

#ifndef MGPU_SIM_MACHINE_SCALAR_CALL_H_
#define MGPU_SIM_MACHINE_SCALAR_CALL_H_

#include <array>
#include <cstdint>

#include "sim/machine/op.h"

namespace mgpu::sim {

// Cuts a value to its low `bits`, and extends it to 64 again.
class Extender {
 public:
  Extender() = default;
  Extender(uint32_t bits, bool is_signed)
      : mask_(bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1),
        sign_(is_signed ? uint64_t{1} << (bits - 1) : 0) {}

  uint64_t operator()(uint64_t value) const {
    return ((value & mask_) ^ sign_) - sign_;
  }
  uint64_t mask() const { return mask_; }

 private:
  uint64_t mask_ = 0;
  uint64_t sign_ = 0;
};

// The payload of an op with one output and up to four inputs.
struct ScalarCall {
  LaneFunction function = nullptr;
  uint64_t config = 0;
  Extender result;
  std::array<Extender, 4> sources;
};

const Op* RunScalarCall(Block& block, const Op* op);

// Computes the lanes `mask` of one chunk into `lanes`, an array like that of
// the op's output. It leaves the output's form alone.
void RunScalarChunk(Block& block, const Op& op, uint32_t chunk, uint32_t mask,
                    void* lanes);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_SCALAR_CALL_H_
