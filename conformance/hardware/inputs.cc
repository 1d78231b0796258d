#include "conformance/hardware/inputs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace mgpu::recorded {

struct Inputs::Format {
  std::string_view name;
  int exponent_bits;
  int fraction_bits;
};

std::string Bytes(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

int BitsOf(std::string_view type) {
  if (type == "e4m3" || type == "e5m2") return 8;
  return std::stoi(std::string(type.substr(type.find_first_of("123468"))));
}

Words Inputs::Random(size_t count) {
  Words words(count);
  for (uint32_t& word : words) word = Next();
  return words;
}

void Inputs::AddFactors(Words& words, std::string_view type, Regime regime,
                        int count) {
  Add(words, type, regime, count, false);
}

void Inputs::AddAddends(Words& words, std::string_view type, Regime regime,
                        int count) {
  Add(words, type, regime, count, true);
}

uint32_t Inputs::SparsityMetadata(std::string_view type, bool ordered) {
  // The first two are all that tf32 allows, and the first six are ordered.
  constexpr std::array<uint32_t, 12> kPairs = {4, 14, 8, 9, 12, 13,
                                               1, 2,  3, 6, 7,  11};
  uint32_t choices = ordered ? 6 : 12;
  if (type == "tf32") choices = 2;
  uint32_t metadata = 0;
  for (int i = 0; i < 8; ++i) metadata = metadata << 4 | kPairs[Below(choices)];
  return metadata;
}

void Inputs::Add(Words& words, std::string_view type, Regime regime, int count,
                 bool addend) {
  // tf32 has random low bits, which the hardware must ignore.
  static constexpr std::array<Format, 7> kFormats = {{{"e4m3", 4, 3},
                                                      {"e5m2", 5, 2},
                                                      {"f16", 5, 10},
                                                      {"bf16", 8, 7},
                                                      {"tf32", 8, 23},
                                                      {"f32", 8, 23},
                                                      {"f64", 11, 52}}};
  const auto* format = std::ranges::find(kFormats, type, &Format::name);
  const int bits = BitsOf(type);
  for (int i = 0; i < count; ++i) {
    if (format == kFormats.end()) {
      // Integer sums that start near a limit show wrapping and saturation.
      const bool near_limit = addend && regime >= Regime::kTiny;
      words.push_back(near_limit ? 0x7fffc000 + (Next() >> 17) : Next());
    } else if (bits == 64) {
      const uint64_t value = Float(*format, regime, addend);
      words.push_back(static_cast<uint32_t>(value));
      words.push_back(static_cast<uint32_t>(value >> 32));
      ++i;
    } else {
      uint64_t word = 0;
      for (int at = 0; at < 32; at += bits) {
        word |= Float(*format, regime, addend) << at;
      }
      words.push_back(static_cast<uint32_t>(word));
    }
  }
}

uint64_t Inputs::Float(const Format& format, Regime regime, bool addend) {
  const int top = (1 << format.exponent_bits) - 1;
  const int bias = top / 2;
  const uint64_t ones = (uint64_t{1} << format.fraction_bits) - 1;
  const auto around = [&](int center, int reach) {
    const int offset = static_cast<int>(Below(2 * reach + 1)) - reach;
    return std::clamp(center + offset, 0, top - 1);
  };
  uint64_t sign = Next() & 1;
  uint64_t fraction = uint64_t{Next()} << 32;
  fraction = (fraction | Next()) & ones;
  int exponent = around(bias, 2);
  bool zero = false;
  switch (regime) {
    case Regime::kNearOne:
      break;
    case Regime::kSpread:
      exponent = around(bias, std::min(bias / 2, 14));
      break;
    case Regime::kAnyFinite:
      exponent = static_cast<int>(Below(top));
      break;
    case Regime::kSomeSpecial:
      zero = Below(8) == 0;
      if (Below(40) == 0) {
        exponent = top;
        if (Below(4) != 0) fraction = 0;
      }
      break;
    case Regime::kMostlyZero:
      exponent = around(bias, std::min(bias, 20));
      zero = Below(4) != 0;
      break;
    case Regime::kTiny:
      if (addend) {
        exponent = around(0, 2);
        zero = Below(2) == 0;
      } else {
        exponent = bias > 15 ? around(bias / 2 - 8, 8) : around(1, 4);
        fraction >>= Below(format.fraction_bits);
      }
      break;
    case Regime::kHuge:
      exponent = addend ? around(top - 2, 2) : around(bias + bias / 2 - 1, 2);
      break;
    case Regime::kLargestSignificands:
      sign = 0;
      exponent = bias;
      fraction = ones ^ static_cast<uint64_t>(Below(16) == 0);
      break;
    case Regime::kFewBits:
      exponent = Below(8) == 0 ? around(bias, std::min(bias, 13)) : bias;
      fraction &= ~(ones >> 1);
      break;
    case Regime::kSignedZeros:
      zero = Below(16) != 0;
      sign = addend || Below(32) == 0 ? sign : 0;
      break;
  }
  const uint64_t magnitude =
      zero ? 0
           : static_cast<uint64_t>(exponent) << format.fraction_bits | fraction;
  return sign << (format.exponent_bits + format.fraction_bits) | magnitude;
}

}  // namespace mgpu::recorded
