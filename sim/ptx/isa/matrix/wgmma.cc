// wgmma: products by a warpgroup, four warps with 16 rows each.
//
// A product is computed when it is issued. Observers are told that its reads of
// shared memory last until the wait, so a program that overwrites them early is
// reported whatever it computed.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/async/groups.h"
#include "sim/ptx/isa/async/swizzle.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/fragment.h"
#include "sim/ptx/isa/matrix/product.h"
#include "sim/ptx/isa/matrix/register_watch.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kGroupWarps = 4;
constexpr uint32_t kGroupLanes = kGroupWarps * kWarpLanes;
constexpr int kRows = kGroupWarps * kPanelRows;
constexpr int kMostColumns = 256;
constexpr size_t kMostSums = kMostColumns / 2;  // Registers.
constexpr int kWordsOfA = 8;

// The inputs, in order. A is a descriptor or four registers, and the sums come
// last.
enum Input : uint8_t { kDescriptorOfB, kAccumulate, kMetadata, kA };

struct WgmmaPlan {
  Simd simd;
  DotForm dot;  // With the whole of n.
  Request request;
  int selector = -1;  // If sparse.
  bool a_in_registers = false;
  bool transpose_a = false;
  bool transpose_b = false;
  uint32_t signs = 0;  // The bits to flip in each word of A.
  Layout a;
  std::array<Layout, 2> sums;  // For 8 and 16 columns.
};

struct Workspace : BlockExtension {
  // For unused rows: the vector code may look at them.
  Workspace() : b() {}

  std::array<Panel, kGroupWarps> a;
  std::array<Panel, kMostColumns / kPanelRows> b;
  std::array<uint64_t, kMaxLanes> addresses;
  std::array<std::array<uint32_t, 4>, kMaxLanes> chunks;
};

// Where wgmma finds a matrix in shared memory.
// A matrix is made of lines, which are its rows, or if it is transposed, have
// one k each. Lines come in groups of 8, and are cut into chunks of 16 bytes.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(uint64_t bits)
      : start_(Field(bits, 0)),
        leading_(Field(bits, 16)),
        stride_(Field(bits, 32)),
        base_offset_(bits >> 49 & 7),
        width_(bits >> 62 == 0 ? kChunkBytes : 256 >> (bits >> 62)) {}

  // Returns the shared address of a chunk.
  uint32_t Address(uint32_t line, uint32_t chunk, bool transposed) const {
    // A group holds `width_` bytes of each line; further bytes are in the next.
    const bool swapped = transposed && width_ == kChunkBytes;
    const uint32_t byte = chunk * kChunkBytes;
    const uint32_t address = start_ + line % 8 * width_ + byte % width_ +
                             line / 8 * (swapped ? leading_ : stride_) +
                             byte / width_ * (swapped ? stride_ : leading_);
    return Swizzle(address, width_, base_offset_);
  }

 private:
  static uint32_t Field(uint64_t bits, int at) {
    return (bits >> at & 0x3fff) * kChunkBytes;
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t base_offset_;
  uint32_t width_;
};

struct SharedMatrix {
  MatrixDescriptor descriptor;
  bool transposed;
  uint32_t rows;
  uint32_t words;  // In a row.
  Panel* panels;
};

void Place(const SharedMatrix& matrix, uint32_t line, uint32_t chunk,
           const std::array<uint32_t, 4>& words) {
  if (!matrix.transposed) {
    Panel& panel = matrix.panels[line / kPanelRows];
    for (uint32_t i = 0; i < 4; ++i) {
      panel[4 * chunk + i][line % kPanelRows] = words[i];
    }
    return;
  }
  // Eight rows' 16-bit elements, of which an even line has the low halves.
  uint32_t* rows = &matrix.panels[chunk / 2][line / 2][chunk % 2 * 8];
  for (uint32_t i = 0; i < 8; ++i) {
    const uint32_t half = words[i / 2] >> 16 * (i % 2) & 0xffff;
    rows[i] = line % 2 == 0 ? half : rows[i] | half << 16;
  }
}

// Lanes that run together: a warpgroup, or under some schedules, one warp of
// it.
struct Team {
  uint32_t first;
  uint32_t lanes;
};

// The team's threads load a chunk each, round by round.
bool Load(Block& block, const Op& op, const Team& team,
          const SharedMatrix& matrix) {
  auto& work = block.Extension<Workspace>();
  const uint32_t per_line =
      matrix.transposed ? matrix.rows / 8 : matrix.words / 4;
  const uint32_t total = matrix.rows * matrix.words / 4;
  for (uint32_t done = 0; done < total; done += team.lanes) {
    const uint32_t count = std::min(total - done, team.lanes);
    for (uint32_t i = 0; i < count; ++i) {
      work.addresses[team.first + i] =
          kSharedWindow + matrix.descriptor.Address((done + i) / per_line,
                                                    (done + i) % per_line,
                                                    matrix.transposed);
    }
    if (!block.memory().Load(
            op, op.payload_as<WgmmaPlan>().request,
            LaneMask::First(team.first + count) - LaneMask::First(team.first),
            work.addresses.data(),
            reinterpret_cast<std::byte*>(work.chunks.data()))) {
      return false;
    }
    for (uint32_t i = 0; i < count; ++i) {
      Place(matrix, (done + i) / per_line, (done + i) % per_line,
            work.chunks[team.first + i]);
    }
  }
  return true;
}

// Fills the workspace.
bool LoadFactors(Block& block, const Op& op, const Team& team) {
  const auto& plan = op.payload_as<WgmmaPlan>();
  auto& work = block.Extension<Workspace>();
  const auto descriptor = [&](Input input) {
    return MatrixDescriptor(block.ReadLane(op.inputs[input], team.first));
  };
  if (plan.a_in_registers) {
    const auto a = ReadAll<uint32_t, 4>(block, op.inputs.subspan(kA, 4));
    for (uint32_t i = 0; i < team.lanes; i += kWarpLanes) {
      const uint32_t lane = team.first + i;
      Gather(plan.a, a.data(), lane, work.a[lane / kWarpLanes % kGroupWarps]);
    }
  } else if (!Load(block, op, team,
                   {descriptor(kA), plan.transpose_a, kRows, kWordsOfA,
                    work.a.data()})) {
    return false;
  }
  return Load(block, op, team,
              {descriptor(kDescriptorOfB), plan.transpose_b,
               static_cast<uint32_t>(plan.dot.n),
               static_cast<uint32_t>(plan.dot.k * BitsOf(plan.dot.a) / 32),
               work.b.data()});
}

// Computes the 16 rows of the warp at `lane`.
bool Multiply(Block& block, const Op& op, uint32_t lane,
              const uint32_t* const* c_lanes, uint32_t* const* d_lanes) {
  const auto& plan = op.payload_as<WgmmaPlan>();
  auto& work = block.Extension<Workspace>();
  Panel& a = work.a[lane / kWarpLanes % kGroupWarps];
  Presence present;
  if (plan.selector >= 0 &&
      !ExpandSparse(block, op, lane, plan.dot,
                    block.Read<uint32_t>(op.inputs[kMetadata]), plan.selector,
                    a, present)) {
    return false;
  }
  if (plan.signs != 0) {
    for (Column& column : a) {
      for (uint32_t& word : column) word ^= plan.signs;
    }
  }

  const bool accumulate = block.ReadLane(op.inputs[kAccumulate], lane) != 0;
  DotForm form = plan.dot;
  Panel c = {};
  Panel d;
  for (int column = 0; column < plan.dot.n; column += kPanelRows) {
    form.n = std::min(plan.dot.n - column, kPanelRows);
    const Layout& layout = plan.sums[form.n / kPanelRows];
    if (accumulate) GatherSums(layout, form.sum, c_lanes, lane, c);
    const DotOperands operands = {a.data(), work.b[column / kPanelRows].data(),
                                  c.data(), d.data(),
                                  plan.selector >= 0 ? &present : nullptr};
    if (block.rehearsing() && CanScramble(form, operands)) {
      Scramble(form, operands);
    } else {
      Dot(plan.simd, form, operands);
    }
    ScatterSums(layout, form.sum, d, d_lanes, lane);
    c_lanes += layout.size();
    d_lanes += layout.size();
  }
  block.flow().Charge(plan.dot.n);
  return true;
}

// No warp gets past the product before the others have come, so none has ended.
bool IsWholeGroup(Block& block, const Op& op, uint32_t lane) {
  const uint32_t first = lane / kGroupLanes * kGroupLanes;
  const uint32_t count =
      ((block.flow().live() & LaneMask::First(first + kGroupLanes)) -
       LaneMask::First(first))
          .Count();
  if (count != kGroupLanes) FailIncomplete(block, op, lane, count, kGroupLanes);
  return count == kGroupLanes;
}

void RunProduct(Block& block, const Op& op) {
  constexpr uint32_t kAllWarps = (1 << kGroupWarps) - 1;
  const uint32_t warps = WholeWarps(block, op);
  const auto c =
      ReadAll<uint32_t, kMostSums>(block, op.inputs.last(op.outputs.size()));
  const auto d = WriteAll<uint32_t, kMostSums>(block, op.outputs);
  uint32_t loaded_until = 0;
  for (const uint32_t warp : SetBits(warps)) {
    const uint32_t lane = warp * kWarpLanes;
    if (lane >= loaded_until) {
      const bool together =
          warp % kGroupWarps == 0 && (warps >> warp & kAllWarps) == kAllWarps;
      const Team team = {lane, together ? kGroupLanes : kWarpLanes};
      if (!IsWholeGroup(block, op, lane) || !LoadFactors(block, op, team))
        return;
      loaded_until = lane + team.lanes;
    }
    if (!Multiply(block, op, lane, c.data(), d.data())) return;
  }
}

// Takes an immediate operand that is `no` or `yes`.
bool RequireFlag(Decoder& d, size_t index, int64_t no, int64_t yes) {
  const auto value = static_cast<int64_t>(d.Immediate(index));
  if (value != no && value != yes) {
    d.Malformed("a scale must be 1 or -1, and a transposition 0 or 1");
  }
  return value == yes;
}

// Only a product makes threads converge. LLVM copies the other instructions
// into both sides of a branch, and that works on a GPU.
void RequireAligned(Decoder& d) {
  d.Require("sync");
  d.Require("aligned");
}

void DecodeProduct(Decoder& d) {
  RequireAligned(d);
  d.ConvergeWarpgroups();
  const bool sparse = d.Take("sp");
  const MatrixShape shape = RequireShape(d);
  WgmmaPlan plan = {.simd = d.simd(), .dot = {.n = shape.n, .k = shape.k}};
  DotForm& dot = plan.dot;
  for (Element* type : {&dot.sum, &dot.a, &dot.b}) *type = RequireElement(d);
  const int bits = BitsOf(dot.a);
  if (!CanMultiply(dot.a, dot.b, dot.sum) || bits == 4 || bits == 64 ||
      (sparse && bits == 1) || shape.m != kRows || shape.n % 8 != 0 ||
      shape.k * bits != (sparse ? 512 : 256)) {
    d.Malformed("wgmma has no such shape for these types");
    return;
  }
  if (dot.a == Element::kB1) {
    d.Require("and");
    d.Require("popc");
  } else if (!IsFloat(dot.a)) {
    dot.saturate = d.Take("satfinite");
  }

  size_t next = 3;
  std::vector<Value> inputs(kA);
  inputs[kDescriptorOfB] = d.Source(2, Type::kB64);
  inputs[kMetadata] =
      sparse ? d.Source(next++, Type::kB32) : d.Constant(0, Type::kB32);
  if (sparse) plan.selector = RequireSelector(d, next++, dot);
  inputs[kAccumulate] = d.Source(next++, Type::kPred);
  plan.a_in_registers = d.Operand(1).kind == OperandKind::kVector;
  if (plan.a_in_registers) {
    AppendSources(d, 1, dot.a, 4, inputs);
  } else {
    inputs.push_back(d.Source(1, Type::kB64));
  }
  if (IsFloat(dot.a)) {
    const bool negate_a = RequireFlag(d, next++, 1, -1);
    if (RequireFlag(d, next++, 1, -1) != negate_a) {
      for (int bit = bits - 1; bit < 32; bit += bits) plan.signs |= 1U << bit;
    }
  }
  if (bits == 16) {
    if (!plan.a_in_registers) plan.transpose_a = RequireFlag(d, next++, 0, 1);
    plan.transpose_b = RequireFlag(d, next++, 0, 1);
  }
  const size_t sums = shape.n * BitsOf(dot.sum) / 64;
  AppendSources(d, 0, dot.sum, sums, inputs);

  plan.request = {.site = d.AddSite({.proxy = Proxy::kAsync,
                                     .completion = Completion::kMatrixGroup}),
                  .space = AddressSpace::kShared,
                  .size = kChunkBytes,
                  .alignment = kChunkBytes,
                  .completion = Completion::kMatrixGroup};
  plan.a = LayoutOfA(kPanelRows, kWordsOfA);
  plan.sums = {LayoutOfSums(kPanelRows, 8, dot.sum),
               LayoutOfSums(kPanelRows, 16, dot.sum)};
  d.Emit<RunProduct>(FragmentTargets(d, 0, dot.sum, sums), inputs,
                     d.Keep(std::move(plan)), Dataflow::kInWave);
  // One warp's wait must mean that all four have read their operands.
  d.ConvergeWarpgroups();
}

void DecodeCommit(Decoder& d) {
  RequireAligned(d);
  EmitCommit(d, Completion::kMatrixGroup);
}

void DecodeWait(Decoder& d) {
  RequireAligned(d);
  EmitWait(d, Completion::kMatrixGroup, d.Immediate(0));
}

constexpr std::array kOpcodes = {
    Opcode{"wgmma.mma_async",
           "every shape, dense and .sp; A in registers or shared memory; all "
           "swizzles and transposes; f16, bf16, tf32, e4m3, e5m2, s8, u8, b1",
           DecodeProduct},
    // It orders registers, so only `WatchWgmmaRegisters` heeds it.
    Opcode{"wgmma.fence", "", RequireAligned},
    Opcode{"wgmma.commit_group", "", DecodeCommit},
    Opcode{"wgmma.wait_group", "", DecodeWait},
};

}  // namespace

Family WgmmaFamily() {
  return {.title = "Warpgroup matrix products",
          .opcodes = kOpcodes,
          .watch = WatchWgmmaRegisters};
}

}  // namespace mgpu::sim::ptx
