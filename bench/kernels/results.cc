#include "bench/kernels/results.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "support/format.h"

namespace mgpu::bench {
namespace {

constexpr float kTolerance = 1e-4;

struct Ratio {
  double Of(const Row& row) const {
    return row.times[top].*time / (row.times[bottom].*time);
  }

  std::string_view title;
  Role top;
  Role bottom;
  double Times::* time = &Times::elapsed;
};

constexpr std::array kRatios = {
    Ratio{"Unchecked / PoCL", kUnchecked, kPocl},
    Ratio{"Checked / PoCL", kChecked, kPocl},
    Ratio{"Checked / unchecked", kChecked, kUnchecked},
    Ratio{"Default threads / one", kChecked, kOneThread, &Times::processor}};
constexpr Ratio kOclgrindRatio = {"Checked / Oclgrind", kChecked, kOclgrind};

std::vector<float> Floats(std::string_view bytes) {
  std::vector<float> floats(bytes.size() / sizeof(float));
  std::memcpy(floats.data(), bytes.data(), floats.size() * sizeof(float));
  return floats;
}

std::string Figure(double value) {
  if (std::isnan(value)) return "failed";
  return value < 0.01 ? Format("1/{:.0f}", 1 / value) : Format("{:.2f}", value);
}

std::string Summary(const Ratio& ratio, std::span<const Row> rows) {
  const Row* worst = nullptr;
  double logarithms = 0;
  int count = 0;
  for (const Row& row : rows) {
    if (std::isnan(ratio.Of(row))) continue;
    logarithms += std::log(ratio.Of(row));
    ++count;
    if (worst == nullptr || ratio.Of(row) > ratio.Of(*worst)) worst = &row;
  }
  if (worst == nullptr) return "";
  return Format("| {} | {} | {} | {} | `{}` |\n", ratio.title, count,
                Figure(std::exp(logarithms / count)), Figure(ratio.Of(*worst)),
                worst->kernel);
}

}  // namespace

bool Agree(Input input, std::string_view output, std::string_view reference) {
  if (reference.find_first_not_of('\0') == std::string_view::npos) return false;
  if (input != Input::kFractions) return output == reference;
  const std::vector<float> expected = Floats(reference);
  const auto [least, most] = std::ranges::minmax(expected);
  const float tolerance = kTolerance * std::max(-least, most);
  return std::ranges::equal(Floats(output), expected, [&](float a, float b) {
    return std::abs(a - b) <= tolerance;
  });
}

std::string Tables(std::span<const Row> rows) {
  std::string text =
      "| Ratio of times | Kernels | Geometric mean | Worst | Worst kernel |\n"
      "| --- | --: | --: | --: | --- |\n";
  for (const Ratio& ratio : kRatios) text += Summary(ratio, rows);
  text += Summary(kOclgrindRatio, rows) + "\n| Kernel | PoCL (ms) |";
  std::string rule = "\n| --- | --: |";
  for (const Ratio& ratio : kRatios) {
    text += Format(" {} |", ratio.title);
    rule += " --: |";
  }
  text += rule;
  for (const Row& row : rows) {
    text += Format("\n| `{}` | {} |", row.kernel,
                   Figure(1e3 * row.times[kPocl].elapsed));
    for (const Ratio& ratio : kRatios) {
      text += Format(" {} |", Figure(ratio.Of(row)));
    }
  }
  return text;
}

}  // namespace mgpu::bench
