#include "bench/kernels/workloads.h"

#include <bit>

#include "support/random.h"

namespace mgpu::bench {
namespace {

using enum Input;
using enum Shape;

constexpr size_t kKi = 1 << 10;
constexpr size_t kMi = 1 << 20;

constexpr Workload kWorkloads[] = {
    {"axpy", kWholeNumbers, kLine, 4 * kMi, {256, 1}, 1, 16 * kKi},
    {"axpy_vectors", kWholeNumbers, kLine, 4 * kMi, {256, 1}, 32},
    {"matrix_vector", kWholeNumbers, kLine, 2 * kMi, {128, 1}, 512},
    {"tiled_product", kWholeNumbers, kSquare, 256, {16, 16}, 1, 32, 3},
    {"double_product", kWholeNumbers, kSquare, 256, {16, 16}, 4},
    {"tiled_transpose", kWholeNumbers, kSquare, 1024, {16, 16}},
    {"blur", kWholeNumbers, kSquare, 1536, {16, 16}, 1, 96, 2},
    {"heat", kWholeNumbers, kLine, 2 * kMi, {128, 1}, 16},
    {"convolution", kWholeNumbers, kSquare, 768, {16, 16}},
    {"life", kBits, kSquare, 768, {32, 8}},
    {"block_sums", kWholeNumbers, kLine, kMi, {256, 1}, 1, 4 * kKi},
    {"dot_product", kFractions, kLine, 2 * kMi, {256, 1}, 16},
    {"volatile_sums", kBits, kLine, 512 * kKi},
    {"hillis_steele_scan", kBits, kLine, 512 * kKi},
    {"blelloch_scan", kBits, kLine, 512 * kKi, {256, 1}, 2},
    {"compact", kBits, kLine, 512 * kKi},
    {"bitonic_sort", kBits, kLine, 128 * kKi, {256, 1}, 2},
    {"radix_sort", kBits, kLine, 128 * kKi},
    {"insertion_sort", kBits, kLine, 256 * kKi, {128, 1}, 16},
    {"binary_search", kSorted, kLine, 128 * kKi},
    {"count_bytes", kBits, kLine, 2 * kMi, {256, 1}, 16, 16 * kKi},
    {"global_histogram", kBits, kLine, 256 * kKi},
    {"private_histogram", kBits, kLine, 2 * kMi, {128, 1}, 64},
    {"scatter_add", kBits, kLine, 256 * kKi},
    {"gather", kWholeNumbers, kLine, 1'000'000, {192, 1}, 1, 10'000},
    {"scatter", kWholeNumbers, kLine, kMi},
    {"csr_product", kSparse, kLine, 2 * kMi, {128, 1}, 16},
    {"ell_product", kBits, kLine, kMi, {256, 1}, 8},
    {"push_labels", kSparse, kLine, 512 * kKi, {128, 1}, 16},
    {"softmax", kFractions, kLine, kMi, {256, 1}, 4},
    {"layer_norm", kFractions, kLine, kMi, {256, 1}, 4},
    {"attention", kFractions, kLine, 8 * kKi, {64, 1}, 16},
    {"gelu", kFractions, kLine, 512 * kKi},
    {"half_relu", kHalves, kLine, 512 * kKi, {256, 1}, 4},
    {"quantized_product", kBits, kSquare, 256, {16, 16}},
    {"escape_time", kWholeNumbers, kSquare, 512, {16, 16}, 1, 48, 2},
    {"n_body", kFractions, kLine, 8 * kKi, {128, 1}, 4},
    {"black_scholes", kFractions, kLine, 512 * kKi},
    {"fft", kFractions, kLine, 256 * kKi, {256, 1}, 4},
    {"monte_carlo", kBits, kLine, 64 * kKi},
    {"spin_lock", kBits, kLine, 128 * kKi, {32, 1}},
    {"ticket_lock", kBits, kLine, 128 * kKi, {64, 1}},
    {"chained_scan", kBits, kLine, 256 * kKi},
    {"last_block_sum", kBits, kLine, 2 * kMi, {256, 1}, 16},
    {"mlir_add", kWholeNumbers, kSquare, 1200, {100, 1}, 1, 100, 2},
    {"mlir_product", kWholeNumbers, kSquare, 204, {12, 12}, 1, 30, 3},
    {"mlir_transpose", kWholeNumbers, kSquare, 1200, {32, 6}, 1, 100, 2},
    {"mlir_stencil", kWholeNumbers, kSquare, 768, {32, 4}},
    {"mlir_sigmoid", kFractions, kSquare, 768, {32, 4}},
    {"mlir_row_sums", kWholeNumbers, kSquare, 1024, {1, 64}, 1024},
    {"mlir_single_threads", kWholeNumbers, kSquare, 256, {1, 1}},
};

uint32_t RandomWord(Input input, Random& random) {
  // -3, -1, 2 and 5.
  constexpr std::array<uint32_t, 4> kHalfBits = {0xC200, 0xBC00, 0x4000,
                                                 0x4500};
  const uint64_t bits = random.Next();
  switch (input) {
    case kWholeNumbers:
    case kSparse:
      return std::bit_cast<uint32_t>(static_cast<float>(bits % 256) - 128);
    case kFractions:
      return std::bit_cast<uint32_t>(static_cast<float>(bits >> 40) / 0x1p23F -
                                     1);
    case kHalves:
      return kHalfBits[bits % 4] << 16 | kHalfBits[bits / 4 % 4];
    case kBits:
    case kSorted:
      break;
  }
  return bits;
}

// Rows have from 0 to 14 entries, within 2,048 columns of the diagonal.
void FillSparse(std::span<uint32_t> words, Random& random) {
  const size_t rows = words.size() / 16;
  const std::span<uint32_t> columns = words.subspan(rows + 1);
  for (size_t row = 0; row < rows; ++row) {
    words[row + 1] = words[row] + random.Below(15);
    for (size_t i = words[row]; i < words[row + 1]; ++i) {
      columns[i] = (row + random.Below(2048)) % rows;
    }
  }
}

}  // namespace

std::array<size_t, 2> Workload::Grid() const {
  const size_t rows = shape == kLine ? 1 : size;
  return {(size / words_per_thread + block[0] - 1) / block[0],
          (rows + block[1] - 1) / block[1]};
}

std::vector<uint32_t> Workload::MakeInput(size_t buffer) const {
  std::vector<uint32_t> data(words());
  Random random(buffer);
  if (buffer == 0 && input == kSparse) {
    FillSparse(data, random);
  } else if (buffer == 0 && input == kSorted) {
    const uint32_t gap = UINT32_MAX / data.size();
    for (size_t i = 0; i < data.size(); ++i) {
      data[i] = i * gap + random.Below(gap);
    }
  } else {
    for (uint32_t& word : data) word = RandomWord(input, random);
  }
  return data;
}

std::span<const Workload> Workloads() { return kWorkloads; }

}  // namespace mgpu::bench
