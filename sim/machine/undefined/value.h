// Which bits of a value are undefined, and why.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_VALUE_H_
#define MGPU_SIM_MACHINE_UNDEFINED_VALUE_H_

#include <cstdint>

#include "sim/kernel/definedness.h"
#include "sim/machine/code.h"
#include "sim/machine/op.h"

namespace mgpu::sim::undefined {

// Where an undefined value began.
struct Cause {
  enum class Kind : uint8_t {
    kRegister,  // Nothing wrote it. `op` is its first reader, once it has one.
    kLocal,     // `op` loaded a thread's own unwritten memory.
    kMemory,    // It loaded `bytes`, at `site`.
    kAbsentLane,  // It shuffled from the lane `bytes.offset` of the wave.
    kDivision,    // It divided an integer by zero.
  };

  bool IsSameAs(const Cause& other) const {
    return op == other.op && lane == other.lane &&
           bytes.offset == other.bytes.offset;
  }

  const Op* op = nullptr;
  MemoryBytes bytes;
  uint32_t site = 0;
  uint16_t lane = 0;  // Of the thread that ran `op`.
  Kind kind = Kind::kRegister;
  // More was done with the value than moving its bits, so it is no padding.
  bool computed = false;
};

struct Value {
  explicit operator bool() const { return bits != 0; }

  // Takes in more undefined bits. A computed cause is the one to keep.
  void Merge(const Value& other) {
    if (!other) return;
    if (bits == 0 || (other.cause.computed && !cause.computed)) {
      cause = other.cause;
    }
    bits |= other.bits;
  }

  uint64_t bits = 0;
  Cause cause;
};

constexpr uint64_t BitsOf(Width width) {
  return width == Width::kPredicate ? 1
         : width == Width::k32      ? UINT32_MAX
                                    : UINT64_MAX;
}

// All the bits of the first `count` bytes, of at most 8.
constexpr uint64_t BitsOfBytes(uint32_t count) {
  return count >= 8 ? UINT64_MAX : (uint64_t{1} << 8 * count) - 1;
}

// Bit i is set if byte i has any of `bits`.
constexpr uint64_t BytesWithAny(uint64_t bits) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < 8; ++i) {
    bytes |= uint64_t{(bits >> 8 * i & 0xFF) != 0} << i;
  }
  return bytes;
}

// Bit i is set if byte i has all its bits in `bits`.
constexpr uint64_t BytesWithAll(uint64_t bits) {
  return ~BytesWithAny(~bits) & 0xFF;
}

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_VALUE_H_
