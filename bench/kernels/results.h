// Judges the kernels' outputs, and puts their times in tables.

#ifndef MGPU_BENCH_KERNELS_RESULTS_H_
#define MGPU_BENCH_KERNELS_RESULTS_H_

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "bench/kernels/contender.h"
#include "bench/kernels/workloads.h"

namespace mgpu::bench {

// Outputs agree if all their bits do. Those made from fractions, whose sums and
// approximate functions round differently, may differ by a ten-thousandth of
// the largest. A reference of only zeros proves nothing, and agrees with none.
bool Agree(Input input, std::string_view output, std::string_view reference);

enum Role { kPocl, kUnchecked, kChecked, kOneThread, kOclgrind, kRoles };

struct Row {
  std::string_view kernel;
  std::array<Times, kRoles> times;  // NaN where there is none.
};

// Markdown: the means and the worst ratios, and then a line for each kernel.
std::string Tables(std::span<const Row> rows);

}  // namespace mgpu::bench

#endif  // MGPU_BENCH_KERNELS_RESULTS_H_
