// ldmatrix, stmatrix and movmatrix, on 8x8 matrices of 16-bit elements.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/transfer.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

constexpr int kRowBytes = 16;

void RequireEightByEight(Decoder& d) {
  BeginCollective(d);
  if (RequireShape(d) != MatrixShape{8, 8} || !d.Take("b16")) {
    d.Unsupported("sm_90 has only .m8n8 and .b16");
  }
}

template <bool kStore>
void DecodeTransfer(Decoder& d) {
  RequireEightByEight(d);
  const int matrices = 1 << d.RequireOneOf({"x1", "x2", "x4"});
  const AddressSpace space = d.TakeSpace();
  if (space != AddressSpace::kGeneric && space != AddressSpace::kShared) {
    d.Malformed("its matrices must be in shared memory");
  }
  TransferForm form = {.store = kStore,
                       .space = AddressSpace::kShared,
                       .transposed = d.Take("trans"),
                       .lines = 8 * matrices,
                       .line_bytes = kRowBytes,
                       .alignment = kRowBytes};
  for (int i = 0; i < matrices; ++i) {
    form.layout.push_back(form.transposed ? Part{0, 4 * i, 1}
                                          : Part{8 * i, 0, 1});
  }
  const Value address = d.Address(d.Operand(kStore ? 0 : 1), space);
  EmitTransfer(d, form, address, std::nullopt);
}

void RunTranspose(Block& block, const Op& op) {
  const uint32_t warps = WholeWarps(block, op);
  const auto* from = block.Read<uint32_t>(op.inputs[0]);
  auto* to = block.Write<uint32_t>(op.outputs[0]);
  for (const uint32_t warp : SetBits(warps)) {
    const auto element = [&](uint32_t row, uint32_t column) {
      const uint32_t pair = from[warp * kWarpLanes + 4 * row + column / 2];
      return pair >> 16 * (column % 2) & 0xffff;
    };
    std::array<uint32_t, kWarpLanes> pairs;
    for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
      pairs[lane] = element(lane % 4 * 2, lane / 4) |
                    element(lane % 4 * 2 + 1, lane / 4) << 16;
    }
    std::ranges::copy(pairs, to + warp * kWarpLanes);
  }
}

void DecodeTranspose(Decoder& d) {
  RequireEightByEight(d);
  d.Require("trans");
  const std::vector inputs = {d.Source(1, Type::kB32)};
  d.Emit<RunTranspose>({d.Target(0, Type::kB32)}, inputs, nullptr,
                       Dataflow::kMoves);
}

constexpr std::array kOpcodes = {
    Opcode{"ldmatrix", ".m8n8 .b16, .x1 to .x4, .trans", DecodeTransfer<false>},
    Opcode{"stmatrix", ".m8n8 .b16, .x1 to .x4, .trans", DecodeTransfer<true>},
    Opcode{"movmatrix", ".m8n8 .trans .b16", DecodeTranspose},
};

}  // namespace

Family MatrixMoveFamily() { return {"Matrix moves", kOpcodes}; }

}  // namespace mgpu::sim::ptx
