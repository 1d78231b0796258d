// The handlers that exist once for each set of vector instructions.

#ifndef MGPU_SIM_MACHINE_VECTOR_OPS_H_
#define MGPU_SIM_MACHINE_VECTOR_OPS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/options.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/code.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/machine/shape.h"

namespace mgpu::sim {

// clang-format off
// What a lane holds. Each is a bit, so that `|` makes a set.
enum class LaneType : uint16_t {
  kSame = 0,  // As the source of what is no conversion.
  kBool = 1 << 0,
  kU8 = 1 << 1, kU16 = 1 << 2, kU32 = 1 << 3, kU64 = 1 << 4,
  kS8 = 1 << 5, kS16 = 1 << 6, kS32 = 1 << 7, kS64 = 1 << 8,
  kF16 = 1 << 9, kBf16 = 1 << 10, kF32 = 1 << 11, kF64 = 1 << 12,
  kF16x2 = 1 << 13, kBf16x2 = 1 << 14,
};

// Integers wrap. Floats round once, to the nearest even, and an f32 result that
// is no number is 0x7FFFFFFF.
enum class VectorOpcode : uint8_t {
  kCopy, kSelect,  // c ? a : b
  kNot, kAnd, kOr, kXor, kCountOnes, kCountLeadingZeros, kReverseBits,
  kShiftLeft, kShiftRight,              // By too much, they shift every bit out.
  kFunnelShiftLeft, kFunnelShiftRight,  // Of b:a, by c modulo 32.
  kExtractBits,                         // From bit b of a, c of them.
  kPermuteBytes,  // Each nibble of c picks a byte of b:a, or with 8 its sign.
  kAdd, kSubtract, kNegate, kAbsolute, kMinimum, kMaximum,
  kCopySign,  // b with the sign of a.
  kAddTowardZero, kMultiplyAddTowardZero,
  kMultiply, kMultiplyAdd, kMultiplyAddDown,  // The last rounds down.
  kMultiplyHigh, kMultiplyWide, kMultiplyAddWide,  // Keyed by the factors' type.
  kDivide, kRemainder, kFastDivide,  // The last leaves huge divisors alone.
  kReciprocal, kSquareRoot, kReciprocalRoot, kExp2, kLog2,
  kExp, kLog, kSine, kCosine, kTanh,
  kConvert, kRoundEven, kFloor, kCeiling, kTruncate, kSaturate,  // To [0, 1].
  // Keyed by the type that they compare. These are false of a NaN,
  kOrdered, kEqual, kNotEqual, kLess, kAtMost, kGreater, kAtLeast,
  // and these are true.
  kUnordered, kUnorderedOrEqual, kUnorderedOrNotEqual, kUnorderedOrLess,
  kUnorderedOrAtMost, kUnorderedOrGreater, kUnorderedOrAtLeast,
};
// clang-format on

constexpr LaneType operator|(LaneType a, LaneType b) {
  return LaneType{
      static_cast<uint16_t>(static_cast<int>(a) | static_cast<int>(b))};
}

// A pure op with one output. Where instruction sets disagree, as on a division
// by zero or the minimum of a NaN, it leaves the lane to the `ScalarCall` that
// must then be its payload.
struct VectorOp {
  Handler run = nullptr;
  // A letter for the output and for each input: p for a predicate, w for 32-bit
  // lanes, d for 64-bit lanes.
  std::string_view widths;
  VectorOpcode opcode = VectorOpcode::kCopy;
  LaneType types = LaneType::kSame;    // All that it serves.
  LaneType sources = LaneType::kSame;  // All that it converts from.
  bool may_flush = false;
};

struct VectorOps {
  // Returns null if there is no such op. `flush` asks for one that suits an
  // instruction which flushes subnormal numbers to zero.
  const VectorOp* Find(VectorOpcode opcode, LaneType type,
                       LaneType source = LaneType::kSame,
                       bool flush = false) const {
    if (source == type) source = LaneType::kSame;
    for (const VectorOp& op : elementwise) {
      if (op.opcode == opcode && (op.types | type) == op.types &&
          (op.sources | source) == op.sources &&
          (op.sources == LaneType::kSame) == (source == LaneType::kSame) &&
          (op.may_flush || !flush)) {
        return &op;
      }
    }
    return nullptr;
  }

  Handler Copy(Width width) const {
    using enum LaneType;
    const LaneType type = width == Width::k32   ? kU32
                          : width == Width::k64 ? kU64
                                                : kBool;
    return Find(VectorOpcode::kCopy, type)->run;
  }

  Simd level = Simd::kPortable;
  std::span<const VectorOp> elementwise;

  // `op.a` is the predicate, and `op.immediate` is 1 to branch where it is
  // false.
  Handler branch_forward = nullptr;
  Handler branch_back = nullptr;

  // Weak accesses, whose payload is a `LoadOrStore` of elements of `bytes`
  // each.
  Handler (*load)(uint32_t bytes, bool is_signed) = nullptr;
  Handler (*store)(uint32_t bytes) = nullptr;
  // Describes the active lanes' accesses at `op.a + op.immediate`, if all are
  // valid and in one window, which it returns. Else null; it may have faulted.
  const Window* (*plan)(Block& block, const Op& op, const Request& request,
                        Access& access) = nullptr;

  // Writes `value` to every lane of an array of 32-bit or 64-bit lanes.
  void (*fill)(const BlockShape& shape, const Affine& value, Width width,
               void* lanes) = nullptr;
  // In each of `waves`, which have `sources.size()` lanes and at most 64,
  // `to[i] = from[sources[i]]`. They may be one array.
  void (*permute)(uint64_t waves, std::span<const uint32_t> sources,
                  const uint32_t* from, uint32_t* to) = nullptr;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_VECTOR_OPS_H_
