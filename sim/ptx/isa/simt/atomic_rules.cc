#include "sim/ptx/isa/simt/atomic_rules.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/numeric/float.h"

namespace mgpu::sim::ptx {
namespace {

using enum AtomicOperation;
using enum Type;
using numeric::FloatFormat;
using Word = uint64_t;

Word AddF32(Word old, Word b, Word /*c*/) {
  const float sum = std::bit_cast<float>(static_cast<uint32_t>(old)) +
                    std::bit_cast<float>(static_cast<uint32_t>(b));
  return std::isnan(sum) ? numeric::kF32.nan() : std::bit_cast<uint32_t>(sum);
}

Word AddF32Flushing(Word old, Word b, Word c) {
  constexpr FloatFormat kFormat = numeric::kF32;
  return kFormat.Flush(AddF32(kFormat.Flush(old), kFormat.Flush(b), c));
}

// Which NaN survives, and whether it is made quiet, is as an H200 has it.
template <bool kGlobal>
Word AddF64(Word old, Word b, Word /*c*/) {
  constexpr Word kQuiet = kGlobal ? 0 : Word{1} << 51;
  constexpr Word kInvalid = Word{0xFFF8} << 48;
  for (Word source : {kGlobal ? b : old, kGlobal ? old : b}) {
    if (numeric::kF64.IsNan(source)) return source | kQuiet;
  }
  const double sum = std::bit_cast<double>(old) + std::bit_cast<double>(b);
  return std::isnan(sum) ? kInvalid : std::bit_cast<Word>(sum);
}

template <typename T, AtomicOperation kOperation>
Word Extreme(Word old, Word b, Word /*c*/) {
  return (static_cast<T>(b) < static_cast<T>(old)) == (kOperation == kMin)
             ? b
             : old;
}

template <const FloatFormat& kFormat, AtomicOperation kOperation>
Word Half(Word old, Word b, Word /*c*/) {
  if (kOperation == kAdd) {
    // A double has so many more bits that the sum may be rounded twice.
    return FromDouble(kFormat, ToDouble(kFormat, old) + ToDouble(kFormat, b));
  }
  if (kFormat.IsNan(old)) return kFormat.IsNan(b) ? kFormat.nan() : b;
  if (kFormat.IsNan(b)) return old;
  const std::partial_ordering order = kFormat.Compare(b, old);
  const bool less = order == 0 ? kFormat.IsNegative(b) : order < 0;
  return less == (kOperation == kMin) ? b : old;
}

template <AtomicRule kHalf>
Word Pair(Word old, Word b, Word c) {
  return kHalf(old & 0xFFFF, b & 0xFFFF, c) | kHalf(old >> 16, b >> 16, c)
                                                  << 16;
}

template <AtomicOperation kOperation>
AtomicRule ForHalves(Type type) {
  constexpr AtomicRule kHalf = Half<numeric::kF16, kOperation>;
  constexpr AtomicRule kBrain = Half<numeric::kBf16, kOperation>;
  if (type == kF16) return kHalf;
  if (type == kBf16) return kBrain;
  if (type == kF16x2) return Pair<kHalf>;
  return type == kBf16x2 ? Pair<kBrain> : nullptr;
}

template <AtomicOperation kOperation>
AtomicRule ForExtreme(Type type) {
  if (type == kS32) return Extreme<int32_t, kOperation>;
  if (type == kS64) return Extreme<int64_t, kOperation>;
  if (type == kU32 || type == kU64) return Extreme<uint64_t, kOperation>;
  return ForHalves<kOperation>(type);
}

AtomicRule If(bool condition, AtomicRule rule) {
  return condition ? rule : nullptr;
}

}  // namespace

AtomicRule FindAtomicRule(AtomicOperation operation, Type type, bool global) {
  const bool bits = type == kB32 || type == kB64;
  switch (operation) {
    case kAdd:
      if (type == kF32) return global ? AddF32Flushing : AddF32;
      if (type == kF64) return global ? AddF64<true> : AddF64<false>;
      if (IsFloat(type)) return ForHalves<kAdd>(type);
      return If(type == kU32 || type == kS32 || type == kU64 || type == kS64,
                [](Word old, Word b, Word) { return old + b; });
    case kAnd:
      return If(bits, [](Word old, Word b, Word) { return old & b; });
    case kOr:
      return If(bits, [](Word old, Word b, Word) { return old | b; });
    case kXor:
      return If(bits, [](Word old, Word b, Word) { return old ^ b; });
    case kInc:
      return If(type == kU32,
                [](Word old, Word b, Word) { return old >= b ? 0 : old + 1; });
    case kDec:
      return If(type == kU32, [](Word old, Word b, Word) {
        return old == 0 || old > b ? b : old - 1;
      });
    case kMin:
      return ForExtreme<kMin>(type);
    case kMax:
      return ForExtreme<kMax>(type);
    case kExch:
      return If(bits, [](Word, Word b, Word) { return b; });
    case kCas:
      return If(bits || type == kB16,
                [](Word old, Word b, Word c) { return old == b ? c : old; });
  }
  return nullptr;
}

}  // namespace mgpu::sim::ptx
