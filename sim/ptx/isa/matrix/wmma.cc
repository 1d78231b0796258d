// wmma.load, wmma.store and wmma.mma.

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/fragment.h"
#include "sim/ptx/isa/matrix/product.h"
#include "sim/ptx/isa/matrix/transfer.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

enum class Matrix : uint8_t { kA, kB, kSums };

bool HasFactors(const MatrixShape& shape, Element type) {
  switch (type) {
    case Element::kF16:
    case Element::kBf16:
    case Element::kS8:
    case Element::kU8:
      return shape.k == 16 && shape.m * shape.n == 256 && shape.m >= 8 &&
             shape.n >= 8;
    case Element::kTf32:
      return shape == MatrixShape{16, 16, 8};
    case Element::kF64:
      return shape == MatrixShape{8, 8, 4};
    case Element::kS4:
    case Element::kU4:
    case Element::kB1:
      return shape == MatrixShape{8, 8, 128 / BitsOf(type)};
    default:
      return false;
  }
}

bool HasSums(const MatrixShape& shape, Element type) {
  for (const Element factor : {Element::kF16, Element::kTf32, Element::kF64,
                               Element::kS8, Element::kS4, Element::kB1}) {
    if (HasFactors(shape, factor) && CanMultiply(factor, factor, type)) {
      return true;
    }
  }
  return false;
}

void DecodeTransfer(Decoder& d, Matrix matrix, bool store) {
  BeginCollective(d);
  const bool row_major = RequireIsRowMajor(d);
  const MatrixShape shape = RequireShape(d);
  TransferForm form = {.store = store, .space = d.TakeSpace()};
  form.type = RequireElement(d);
  if (!(matrix == Matrix::kSums ? HasSums : HasFactors)(shape, form.type)) {
    d.Malformed("wmma has no such shape for this type");
    return;
  }

  // The fragment's rows are the matrix's, or for B and for the sums of a
  // transposed product, its columns.
  const bool flipped =
      matrix == Matrix::kB || (matrix == Matrix::kSums && IsTransposed(shape));
  const int rows = flipped ? shape.n : shape.m;
  const int bits = BitsOf(form.type);
  int columns = shape.k;
  if (matrix == Matrix::kSums) {
    columns = flipped ? shape.m : shape.n;
    form.layout = LayoutOfSums(rows, columns, form.type);
  } else {
    const int words = bits == 64 ? columns : columns * bits / 32;
    const bool is_left = (matrix == Matrix::kA) != IsTransposed(shape);
    form.layout = is_left ? LayoutOfA(rows, words) : LayoutOfB(rows, words);
    for (size_t i = 0;
         form.type == Element::kF16 && form.layout.size() < kWmmaHalfRegisters;
         ++i) {
      form.layout.push_back(Part(form.layout[i]));
    }
  }
  form.transposed = row_major == flipped;
  if (form.transposed && bits < 8) {
    d.Malformed("elements smaller than a byte have only one layout");
    return;
  }
  const int line = form.transposed ? rows : columns;
  form.lines = form.transposed ? columns : rows;
  form.line_bytes = line * bits / 8;
  // The ISA asks for more, but programs that give less work on hardware.
  form.alignment = form.transposed || bits == 64 ? bits / 8 : 4;

  const Value address = d.Address(d.Operand(store ? 0 : 1), form.space);
  const Value stride = d.operand_count() > 2 ? d.Source(2, Type::kU32)
                                             : d.Constant(line, Type::kU32);
  EmitTransfer(d, form, address, stride);
}

void DecodeLoad(Decoder& d) {
  DecodeTransfer(d, static_cast<Matrix>(d.RequireOneOf({"a", "b", "c"})),
                 false);
}

void DecodeStore(Decoder& d) {
  d.Require("d");
  DecodeTransfer(d, Matrix::kSums, true);
}

void DecodeProduct(Decoder& d) {
  BeginCollective(d);
  // Loading has already undone the layouts.
  RequireIsRowMajor(d);
  RequireIsRowMajor(d);
  ProductForm form = {.shape = RequireShape(d), .is_wmma = true};
  form.d = RequireElement(d);
  form.a = RequireElement(d);
  // With f16 factors, only the types of D and C are spelled.
  if (form.a == Element::kF16 || form.a == Element::kF32) {
    form.c = std::exchange(form.a, Element::kF16);
    form.b = Element::kF16;
  } else {
    form.b = RequireElement(d);
    form.c = RequireElement(d);
  }
  if (form.a != form.b || !HasFactors(form.shape, form.a) ||
      !CanMultiply(form.a, form.b, form.c) ||
      !CanMultiply(form.a, form.b, form.d)) {
    d.Malformed("wmma has no such shape for these types");
  } else if (form.a == Element::kF64) {
    EmitDoubleProduct(d, form.shape);
  } else {
    EmitProduct(d, form);
  }
}

constexpr std::array kOpcodes = {
    Opcode{"wmma.load", "every shape, layout and type", DecodeLoad},
    Opcode{"wmma.store", "every shape, layout and type", DecodeStore},
    Opcode{"wmma.mma", "every shape; f16, bf16, tf32, f64, s8, u8, s4, u4, b1",
           DecodeProduct},
};

}  // namespace

Family WmmaFamily() { return {"Warp matrix fragments", kOpcodes}; }

}  // namespace mgpu::sim::ptx
