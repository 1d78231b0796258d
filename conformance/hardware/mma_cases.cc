// Every form of mma and mma.sp through sm_90.

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

using Names = std::initializer_list<std::string_view>;

struct Form {
  int m, k;
  std::string_view a, b, accumulator;
  std::string_view before = "";  // Modifiers before and after the types.
  std::string_view after = "";
};

Product Describe(const Form& form, std::string_view sparsity) {
  const int bits = BitsOf(form.a);
  const int accumulator_words = form.m * 8 * BitsOf(form.accumulator) / 1024;
  return {.instruction =
              Format("mma{}.sync.aligned.m{}n8k{}.row.col{}.{}.{}.{}.{}{}",
                     sparsity, form.m, form.k, form.before, form.accumulator,
                     form.a, form.b, form.accumulator, form.after),
          .a_type = form.a,
          .b_type = form.b,
          .c_type = form.accumulator,
          .d_type = form.accumulator,
          .a_words = form.m * form.k * bits / (sparsity.empty() ? 1024 : 2048),
          .b_words = 8 * form.k * bits / 1024,
          .c_words = accumulator_words,
          .d_words = accumulator_words};
}

// The forms with 16 rows whose rows of A have `bits` bits.
std::vector<Form> FormsOfWidth(int bits, bool sparse) {
  std::vector<Form> forms = {{16, bits / 16, "f16", "f16", "f16"},
                             {16, bits / 16, "f16", "f16", "f32"},
                             {16, bits / 16, "bf16", "bf16", "f32"},
                             {16, bits / 32, "tf32", "tf32", "f32"}};
  for (const std::string_view a : {"e4m3", "e5m2"}) {
    for (const std::string_view b : {"e4m3", "e5m2"}) {
      if (!sparse || bits == 512) forms.push_back({16, bits / 8, a, b, "f32"});
      if (!sparse) forms.push_back({16, bits / 8, a, b, "f16"});
    }
  }
  for (const Names types : {Names{"s8", "u8"}, Names{"s4", "u4"}}) {
    for (const std::string_view a : types) {
      for (const std::string_view b : types) {
        for (const std::string_view saturate : {"", ".satfinite"}) {
          forms.push_back({16, bits / BitsOf(a), a, b, "s32", saturate});
        }
      }
    }
  }
  if (!sparse) {
    forms.push_back({16, bits, "b1", "b1", "s32", "", ".and.popc"});
    forms.push_back({16, bits, "b1", "b1", "s32", "", ".xor.popc"});
  }
  return forms;
}

void AddDense(std::vector<GeneratedKernel>& cases) {
  const auto add = [&](const Form& form) {
    cases.push_back(ProductCase("mma", Describe(form, "")));
  };
  for (const int bits : {128, 256}) {
    for (Form form : FormsOfWidth(bits, false)) {
      add(form);
      form.m = 8;
      if (bits == 128 && form.accumulator == "s32") add(form);
    }
  }
  for (const std::string_view rounding : {"", ".rn", ".rz", ".rm", ".rp"}) {
    add({8, 4, "f64", "f64", "f64", "", rounding});
    for (const int k : {4, 8, 16}) {
      add({16, k, "f64", "f64", "f64", "", rounding});
    }
  }
}

// m8n8k4 on f16 is four products, each by eight threads.
void AddQuadPairs(std::vector<GeneratedKernel>& cases) {
  using Pair = std::array<std::string_view, 2>;
  for (const std::string_view layouts :
       {"row.col", "row.row", "col.col", "col.row"}) {
    for (const auto& [d, c] :
         {Pair{"f16", "f16"}, Pair{"f32", "f16"}, Pair{"f32", "f32"}}) {
      cases.push_back(ProductCase(
          "mma",
          {Format("mma.sync.aligned.m8n8k4.{}.{}.f16.f16.{}", layouts, d, c),
           "f16", "f16", c, d, 2, 2, BitsOf(c) / 4, BitsOf(d) / 4}));
    }
  }
}

void AddSparse(std::vector<GeneratedKernel>& cases) {
  for (const int bits : {256, 512}) {
    for (const Form& form : FormsOfWidth(bits, true)) {
      const int selectors = (BitsOf(form.a) >= 16 ? 1024 : 512) / bits;
      Product product = Describe(form, ".sp::ordered_metadata");
      for (product.selector = 0; product.selector < selectors;
           ++product.selector) {
        cases.push_back(ProductCase("mma_sparse", product));
      }
      product = Describe(form, ".sp");
      product.selector = selectors - 1;
      cases.push_back(ProductCase("mma_sparse", product));
    }
  }
}

}  // namespace

std::vector<GeneratedKernel> MmaCases() {
  std::vector<GeneratedKernel> cases;
  AddDense(cases);
  AddQuadPairs(cases);
  AddSparse(cases);
  return cases;
}

}  // namespace mgpu::recorded
