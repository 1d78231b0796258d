// Moves a matrix between memory and a warp's registers.
//
// In memory it is up to 32 lines of equal length, and observers see line i as
// an access by the warp's thread i. Since any thread may really be the one that
// makes it, they also see the warp synchronize before and after.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_TRANSFER_H_
#define MGPU_SIM_PTX_ISA_MATRIX_TRANSFER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/fragment.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

struct TransferForm {
  bool store = false;
  AddressSpace space = AddressSpace::kGeneric;
  Element type = Element::kF16;
  Layout layout;
  // A line is one of the layout's rows, or if transposed, a column of elements.
  // Transposed elements have at least 8 bits.
  bool transposed = false;
  int lines = 0;
  int line_bytes = 0;
  int alignment = 1;
};

// With a `stride`, a .u32 in elements, the lines follow each other from
// `address`, and all threads must agree on both. Without, thread i has the
// address of line i. It takes the operand that names the registers.
void EmitTransfer(Decoder& d, const TransferForm& form, Value address,
                  std::optional<Value> stride);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_TRANSFER_H_
