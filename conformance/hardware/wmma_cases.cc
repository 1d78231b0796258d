// Every form of wmma. Loads, products and stores are recorded apart, on raw
// registers, so that the fragments' layouts are compared too.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

constexpr int kTileBytes = 8192;

struct Shape {
  int m, n, k;

  std::string Name() const { return Format("m{}n{}k{}", m, n, k); }
};

constexpr std::array<Shape, 3> kCommonShapes = {
    {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}};

int FragmentWords(char matrix, const Shape& shape, std::string_view type) {
  const bool is_factor = matrix == 'a' || matrix == 'b';
  if (is_factor && type == "f16") return 8;
  const int rows = matrix == 'b' ? shape.k : shape.m;
  const int columns = matrix == 'a' ? shape.k : shape.n;
  return rows * columns * BitsOf(type) / 1024;
}

// One block has the default stride in global memory, one a wider stride in
// shared memory, and one a stride in a register at a generic address.
GeneratedKernel MoveCase(char matrix, const Shape& shape, std::string_view type,
                         std::string_view layout) {
  const bool store = matrix == 'd';
  const std::string stem =
      Format("wmma.{}.{}.sync.aligned.{}.{}", store ? "store" : "load", matrix,
             layout, shape.Name());
  const Fragment f('f', type, FragmentWords(matrix, shape, type));
  const auto move = [&](std::string_view space, std::string_view address,
                        std::string_view stride) {
    return store ? Format("{}{}.{} [{}], {}{};\n", stem, space, type, address,
                          f.List(), stride)
                 : Format("{}{}.{} {}, [{}]{};\n", stem, space, type, f.List(),
                          address, stride);
  };
  const std::string_view matrix_address = store ? "%out" : "%in";
  const int wide = 160 * 8 / BitsOf(type);

  GeneratedKernel test;
  test.name = Format("wmma_move/{}.{}", stem, type);
  test.blocks = 3;
  test.input = Inputs(test.name).Random(3 * kTileBytes / 4);
  test.output.resize(store ? test.input.size() : size_t{3} * 32 * f.words());
  std::string body =
      f.Declare() + FillTile(kTileBytes) +
      ThreadAddress("%x0", store ? "%in" : "%out", 4 * f.words());
  if (store) body += f.Load("%x0", 0);
  body += "setp.eq.u32 %p0, %block, 1;\n@%p0 bra SHARED;\n";
  body += "setp.eq.u32 %p0, %block, 2;\n@%p0 bra GENERIC;\n";
  body += move(".global", matrix_address, "") + "bra DONE;\nSHARED:\n";
  body += move(".shared", "%tile+32", Format(", {}", wide));
  if (store) body += DumpTile(kTileBytes);
  body += Format("bra DONE;\nGENERIC:\nmul.lo.u32 %r0, %block, {};\n",
                 wide * 3 / 5);
  body += move("", matrix_address, ", %r0") + "DONE:\n";
  if (!store) body += f.Store("%x0", 0);
  test.image = KernelText(test, body, kTileBytes);
  return test;
}

void AddMoves(std::vector<GeneratedKernel>& cases, std::string_view matrices,
              const Shape& shape, std::string_view type) {
  for (const char matrix : matrices) {
    for (const std::string_view layout : {"row", "col"}) {
      if (BitsOf(type) < 8 && (matrix == 'a') != (layout == "row")) continue;
      cases.push_back(MoveCase(matrix, shape, type, layout));
    }
  }
}

struct Form {
  Shape shape;
  std::string_view factor, c, d;
  std::string_view operation = "";
  std::string_view rounding = "";
  std::string_view saturate = "";
};

void AddProducts(std::vector<GeneratedKernel>& cases, const Form& form) {
  const std::string types =
      form.factor == "f16"
          ? Format("{}.{}", form.d, form.c)
          : Format("{}.{}.{}.{}", form.d, form.factor, form.factor, form.c);
  for (const std::string_view layouts :
       {"row.col", "row.row", "col.col", "col.row"}) {
    if (BitsOf(form.factor) < 8 && layouts != "row.col") continue;
    cases.push_back(ProductCase(
        "wmma",
        {Format("wmma.mma{}.sync.aligned.{}.{}{}.{}{}", form.operation, layouts,
                form.shape.Name(), form.rounding, types, form.saturate),
         form.factor, form.factor, form.c, form.d,
         FragmentWords('a', form.shape, form.factor),
         FragmentWords('b', form.shape, form.factor),
         FragmentWords('c', form.shape, form.c),
         FragmentWords('d', form.shape, form.d)}));
  }
}

void AddIntegers(std::vector<GeneratedKernel>& cases, const Shape& shape,
                 std::string_view type) {
  AddMoves(cases, "ab", shape, type);
  AddProducts(cases, {shape, type, "s32", "s32"});
  AddProducts(cases, {shape, type, "s32", "s32", "", "", ".satfinite"});
}

}  // namespace

std::vector<GeneratedKernel> WmmaCases() {
  std::vector<GeneratedKernel> cases;
  for (const Shape& shape : kCommonShapes) {
    AddMoves(cases, "abcd", shape, "f16");
    AddMoves(cases, "ab", shape, "bf16");
    AddMoves(cases, "cd", shape, "f32");
    AddMoves(cases, "cd", shape, "s32");
    for (const std::string_view c : {"f16", "f32"}) {
      for (const std::string_view d : {"f16", "f32"}) {
        AddProducts(cases, {shape, "f16", c, d});
      }
    }
    AddProducts(cases, {shape, "bf16", "f32", "f32"});
    AddIntegers(cases, shape, "s8");
    AddIntegers(cases, shape, "u8");
  }

  AddMoves(cases, "ab", {16, 16, 8}, "tf32");
  AddMoves(cases, "cd", {16, 16, 8}, "f32");
  AddProducts(cases, {{16, 16, 8}, "tf32", "f32", "f32"});

  AddMoves(cases, "abcd", {8, 8, 4}, "f64");
  for (const std::string_view rounding : {"", ".rn", ".rz", ".rm", ".rp"}) {
    AddProducts(cases, {{8, 8, 4}, "f64", "f64", "f64", "", rounding});
  }

  AddIntegers(cases, {8, 8, 32}, "s4");
  AddIntegers(cases, {8, 8, 32}, "u4");
  AddMoves(cases, "cd", {8, 8, 32}, "s32");

  AddMoves(cases, "ab", {8, 8, 128}, "b1");
  AddMoves(cases, "cd", {8, 8, 128}, "s32");
  AddProducts(cases, {{8, 8, 128}, "b1", "s32", "s32", ".and.popc"});
  AddProducts(cases, {{8, 8, 128}, "b1", "s32", "s32", ".xor.popc"});
  return cases;
}

}  // namespace mgpu::recorded
