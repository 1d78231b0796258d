// What the scalar families share.

#ifndef MGPU_SIM_PTX_ISA_SCALAR_LANE_H_
#define MGPU_SIM_PTX_ISA_SCALAR_LANE_H_

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "sim/machine/op.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {

using X = LaneOperands;
using enum Type;

// A small struct of modifiers travels to a lane function as its `config`.
template <typename Mode>
uint64_t Pack(const Mode& mode) {
  static_assert(sizeof(Mode) <= sizeof(uint64_t) &&
                std::is_trivially_copyable_v<Mode>);
  uint64_t config = 0;
  std::memcpy(&config, &mode, sizeof(mode));
  return config;
}

template <typename Mode>
Mode Unpack(const X& x) {
  Mode mode;
  std::memcpy(static_cast<void*>(&mode), &x.config, sizeof(mode));
  return mode;
}

// The low `count` bits set, for any count.
constexpr uint64_t LowBits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

// The width and signedness of an integer.
struct Integer {
  static Integer Of(Type type) {
    return {static_cast<uint8_t>(8 * SizeOf(type)), IsSigned(type)};
  }

  __int128_t min() const { return is_signed ? -max() - 1 : 0; }
  __int128_t max() const { return LowBits(is_signed ? bits - 1 : bits); }

  // The number that the low `bits` of `word` stand for.
  __int128_t Read(uint64_t word) const {
    const int unused = 64 - bits;
    if (is_signed) return static_cast<int64_t>(word << unused) >> unused;
    return word << unused >> unused;
  }
  // The same for the `index`th such integer packed in `word`.
  int64_t Element(uint64_t word, uint64_t index) const {
    return static_cast<int64_t>(Read(word >> index * bits));
  }
  uint64_t Saturate(__int128_t value) const {
    return static_cast<uint64_t>(std::clamp(value, min(), max()));
  }

  uint8_t bits = 32;
  bool is_signed = false;
};

inline constexpr Integer kInt32{32, true};

// Emits an instruction whose operands are a target and sources of `types`.
void EmitTyped(Decoder& d, LaneFunction function, Type result,
               const std::vector<Type>& types, uint64_t config = 0);
// The same where the target and all `sources` sources are of one `type`.
void EmitUniform(Decoder& d, LaneFunction function, Type type, size_t sources,
                 uint64_t config = 0);

// Requires one of .u16, .s16, .u32, .s32, .u64 and .s64.
Type RequireIntegerType(Decoder& d);

// A comparison operator, as the set of outcomes for which it holds.
struct Relation {
  static constexpr uint8_t kLess = 1;
  static constexpr uint8_t kEqual = 2;
  static constexpr uint8_t kGreater = 4;
  static constexpr uint8_t kUnordered = 8;

  bool Holds(std::partial_ordering order) const {
    if (order < 0) return (outcomes & kLess) != 0;
    if (order > 0) return (outcomes & kGreater) != 0;
    return (outcomes & (order == 0 ? kEqual : kUnordered)) != 0;
  }

  uint8_t outcomes = 0;
};

// Requires .eq, .lt or the like, as suits operands of `type`.
Relation RequireRelation(Decoder& d, Type type);

}  // namespace mgpu::sim::ptx::scalar

#endif  // MGPU_SIM_PTX_ISA_SCALAR_LANE_H_
