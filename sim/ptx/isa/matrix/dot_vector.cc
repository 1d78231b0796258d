// A product of two factors is exact in a float. Scaled by a power of two and
// converted to an integer, it is aligned and cut just as the hardware does it.

#include "sim/ptx/isa/matrix/dot_vector.h"

#include <cstdint>

#include "sim/numeric/float.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"

// The build compiles this once for each MGPU_VECTOR_BYTES.
#if MGPU_VECTOR_BYTES == 16 || defined(__x86_64__)
#include "sim/machine/simd/begin.inc"

namespace mgpu::sim::ptx {
namespace {

#include "sim/machine/simd/vector.inc"

constexpr int kLanes = kLanesOf<float>;
constexpr int kSlices = kPanelRows / kLanes;

using Ints = Vec<int32_t>;
using Words = Vec<uint32_t>;
using Floats = Vec<float>;

// Within these, no product or scale leaves the range of normal floats.
constexpr int kFactorReach = 50;
constexpr int kSumReach = 2 * kFactorReach;
constexpr int kZeroExponent = -1000;
// Columns that are summed side by side, to reuse each load of A.
constexpr int kAbreast = 4;

Ints Max(Ints a, Ints b) { return a > b ? a : b; }

Floats PowerOfTwo(Ints exponent) {
  return As<float>(As<uint32_t>(exponent + 127) << 23);
}

// A column of numbers, as vectors or one by one.
template <typename Vector>
struct Numbers {
  auto operator[](int row) const {
    return Load<ScalarOf<Vector>>(reinterpret_cast<const char*>(slices) +
                                  4 * row);
  }

  Vector slices[kSlices];
};

struct Unpacked {
  Floats value;
  Ints exponent;
};

// Takes the element in the high bits of each word, and notes in `odd` the lanes
// that are out of reach.
template <Element kType, int kReach>
Unpacked Unpack(Words high, Ints& odd) {
  constexpr numeric::FloatFormat kFormat = FormatOf(kType);
  constexpr auto kUnit = static_cast<int32_t>(kFormat.min_normal());
  constexpr auto kLargest = static_cast<int32_t>(kFormat.max_finite());
  constexpr int kBias = kFormat.bias();
  const auto magnitude = As<int32_t>(high << 1 >> (33 - kFormat.bits()));
  const Ints field = Max(magnitude >> kFormat.fraction_bits, Ints{} + 1);
  const Ints exponent = field - kBias;
  Floats value;
  if constexpr (kBias > kReach) {
    odd |= magnitude != 0 && (exponent > kReach || exponent < -kReach);
    value = As<float>(high & ~0U << (32 - kFormat.bits()));
  } else {
    odd |= magnitude > kLargest;
    const Words scale =
        As<uint32_t>(PowerOfTwo(exponent - kFormat.fraction_bits));
    value = To<float>(magnitude - (field - 1) * kUnit) *
            As<float>(scale | (high & 1U << 31));
  }
  return {value, magnitude == 0 ? kZeroExponent : exponent};
}

struct FloatFactor {
  Numbers<Floats> values[4 * kPanelColumns];
  Numbers<Ints> exponents[4 * kPanelColumns];
};

template <Element kType>
void UnpackFactor(const Column* columns, int rows, int k, FloatFactor& factor,
                  Ints& odd) {
  constexpr int kBits = BitsOf(kType);
  constexpr int kPerWord = 32 / kBits;
  for (int word = 0; word < k / kPerWord; ++word) {
    for (int slice = 0; slice * kLanes < rows; ++slice) {
      const Words words = Load<Words>(&columns[word][slice * kLanes]);
#pragma GCC unroll 4
      for (int i = 0; i < kPerWord; ++i) {
        const Unpacked x =
            Unpack<kType, kFactorReach>(words << (32 - kBits * (i + 1)), odd);
        factor.values[word * kPerWord + i].slices[slice] = x.value;
        factor.exponents[word * kPerWord + i].slices[slice] = x.exponent;
      }
    }
  }
}

void UnpackFactor(Element type, const Column* columns, int rows, int k,
                  FloatFactor& factor, Ints& odd) {
  switch (type) {
    case Element::kE4m3:
      return UnpackFactor<Element::kE4m3>(columns, rows, k, factor, odd);
    case Element::kE5m2:
      return UnpackFactor<Element::kE5m2>(columns, rows, k, factor, odd);
    case Element::kF16:
      return UnpackFactor<Element::kF16>(columns, rows, k, factor, odd);
    case Element::kBf16:
      return UnpackFactor<Element::kBf16>(columns, rows, k, factor, odd);
    default:
      return UnpackFactor<Element::kTf32>(columns, rows, k, factor, odd);
  }
}

// Rounds a positive float to the nearest f16.
Words NearestHalf(Floats value) {
  const auto bits = As<uint32_t>(value);
  const Words normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  // Adding a half leaves whole units of the smallest subnormal.
  const Words subnormal = As<uint32_t>(value + 0.5F) - BitCast<uint32_t>(0.5F);
  return value < 0x1p-14F ? subnormal : value < 0x1p16F ? normal : 0x7c00;
}

// Returns the bits of sum * 2^(top - kept).
template <Element kSum>
Words Pack(Ints sum, Ints top, int kept) {
  const Ints magnitude = sum < 0 ? -sum : sum;
  // With the first bit that does not fit cleared, converting rounds down.
  const Floats cut = To<float>(magnitude & ~(magnitude >> 24));
  const Floats scale = PowerOfTwo(top - kept);
  const Words sign = As<uint32_t>(sum) & 1U << 31;
  if constexpr (kSum == Element::kF32) {
    return (As<uint32_t>(cut * scale) & ~0U << (kept < 23 ? 23 - kept : 0)) |
           sign;
  } else {
    const Ints inexact = To<int32_t>(cut) != magnitude;
    const Words half =
        NearestHalf(As<float>(As<int32_t>(cut) | (inexact & 1)) * scale);
    return half == 0 ? half : half | sign >> 16;
  }
}

// Returns the lanes in which adding overflows.
Ints Overflows(Ints a, Ints b, Ints sum) { return ((a ^ sum) & (b ^ sum)) < 0; }

Ints WrappingSum(Ints a, Ints b) {
  return As<int32_t>(As<uint32_t>(a) + As<uint32_t>(b));
}

template <Element kSum>
bool DotFloats(const DotForm& form, const DotOperands& x) {
  FloatFactor a;
  FloatFactor b;
  Ints odd = {};
  UnpackFactor(form.a, x.a, kPanelRows, form.k, a, odd);
  UnpackFactor(form.b, x.b, form.n, form.k, b, odd);
  if (Bits(odd != 0) != 0) return false;

  const int kept = form.fraction_bits();
  for (int slice = 0; slice < kSlices; ++slice) {
    for (int n = 0; n < form.n; n += kAbreast) {
      Floats addends[kAbreast];
      Ints tops[kAbreast];
#pragma GCC unroll 4
      for (int j = 0; j < kAbreast; ++j) {
        const Unpacked c = Unpack<kSum, kSumReach>(
            Load<Words>(&x.c[n + j][slice * kLanes]) << (32 - BitsOf(kSum)),
            odd);
        addends[j] = odd == 0 ? c.value : 0;
        tops[j] = odd == 0 ? Max(c.exponent, Ints{} - kSumReach) : 0;
      }
      for (int k = 0; k < form.k; ++k) {
#pragma GCC unroll 4
        for (int j = 0; j < kAbreast; ++j) {
          tops[j] = Max(tops[j],
                        a.exponents[k].slices[slice] + b.exponents[k][n + j]);
        }
      }
      Floats scales[kAbreast];
      Ints sums[kAbreast] = {};
#pragma GCC unroll 4
      for (int j = 0; j < kAbreast; ++j) scales[j] = PowerOfTwo(kept - tops[j]);
      // At most 16 products below 2^27 are not zero, so these do not overflow.
      for (int k = 0; k < form.k; ++k) {
#pragma GCC unroll 4
        for (int j = 0; j < kAbreast; ++j) {
          sums[j] += To<int32_t>(a.values[k].slices[slice] *
                                 b.values[k][n + j] * scales[j]);
        }
      }
#pragma GCC unroll 4
      for (int j = 0; j < kAbreast; ++j) {
        const Ints c = To<int32_t>(addends[j] * scales[j]);
        const Ints sum = WrappingSum(sums[j], c);
        odd |= Overflows(sums[j], c, sum) || sum == INT32_MIN;
        Store(&x.d[n + j][slice * kLanes],
              Pack<kSum>(odd == 0 ? sum : 0, tops[j], kept));
      }
    }
  }
  return Bits(odd != 0) == 0;
}

using IntegerFactor = Numbers<Ints>[8 * kPanelColumns];

void UnpackIntegers(Element type, const Column* columns, int k,
                    IntegerFactor& factor) {
  const int bits = BitsOf(type);
  for (int i = 0; i < k; ++i) {
    for (int slice = 0; slice < kSlices; ++slice) {
      const Words high = Load<Words>(&columns[i * bits / 32][slice * kLanes])
                         << (32 - bits - i * bits % 32);
      factor[i].slices[slice] = IsSigned(type)
                                    ? As<int32_t>(high) >> (32 - bits)
                                    : As<int32_t>(high >> (32 - bits));
    }
  }
}

void DotIntegers(const DotForm& form, const DotOperands& x) {
  IntegerFactor a;
  IntegerFactor b;
  UnpackIntegers(form.a, x.a, form.k, a);
  UnpackIntegers(form.b, x.b, form.k, b);
  for (int slice = 0; slice < kSlices; ++slice) {
    for (int n = 0; n < form.n; ++n) {
      Ints products = {};
      for (int k = 0; k < form.k; ++k) products += a[k].slices[slice] * b[k][n];
      const auto c = As<int32_t>(Load<Words>(&x.c[n][slice * kLanes]));
      Ints sum = WrappingSum(products, c);
      if (form.saturate) {
        sum = Overflows(products, c, sum) != 0 ? (c >> 31) ^ INT32_MAX : sum;
      }
      Store(&x.d[n][slice * kLanes], As<uint32_t>(sum));
    }
  }
}

}  // namespace

#include "sim/machine/simd/end.inc"

template <>
bool VectorDotIn<kLevel>(const DotForm& form, const DotOperands& operands) {
  if (form.sum == Element::kF32)
    return DotFloats<Element::kF32>(form, operands);
  if (form.sum == Element::kF16)
    return DotFloats<Element::kF16>(form, operands);
  if (form.a == Element::kB1) return false;
  DotIntegers(form, operands);
  return true;
}

}  // namespace mgpu::sim::ptx
#endif
