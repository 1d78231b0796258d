// Seeded inputs that reach the corners of matrix arithmetic.

#ifndef MGPU_CONFORMANCE_HARDWARE_INPUTS_H_
#define MGPU_CONFORMANCE_HARDWARE_INPUTS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/random.h"

namespace mgpu::recorded {

using Words = std::vector<uint32_t>;

// What the values of one trial look like.
enum class Regime : uint8_t {
  kNearOne,
  kSpread,
  kAnyFinite,
  kSomeSpecial,  // Infinities and NaNs among ordinary values.
  kMostlyZero,
  kTiny,  // Results are subnormal or vanish.
  kHuge,  // Results overflow.
  kLargestSignificands,
  kFewBits,  // Ties and exact cancellation.
  kSignedZeros,
};
inline constexpr int kRegimes = 10;

std::string Bytes(const Words& words);

// Returns the width of an element of the PTX type called `type`.
int BitsOf(std::string_view type);

class Inputs {
 public:
  explicit Inputs(std::string_view seed) : random_(HashBytes(seed)) {}

  uint32_t Next() { return static_cast<uint32_t>(random_.Next() >> 32); }
  uint32_t Below(uint32_t limit) { return Next() % limit; }
  Words Random(size_t count);

  // These append `count` words of elements of the PTX type called `type`.
  void AddFactors(Words& words, std::string_view type, Regime regime,
                  int count);
  void AddAddends(Words& words, std::string_view type, Regime regime,
                  int count);

  // Returns valid metadata for a sparse matrix of `type`.
  uint32_t SparsityMetadata(std::string_view type, bool ordered);

 private:
  struct Format;

  void Add(Words& words, std::string_view type, Regime regime, int count,
           bool addend);
  uint64_t Float(const Format& format, Regime regime, bool addend);

  mgpu::Random random_;
};

}  // namespace mgpu::recorded

#endif  // MGPU_CONFORMANCE_HARDWARE_INPUTS_H_
