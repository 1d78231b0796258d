// mma and mma.sp.

#include <array>

#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/product.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {
namespace {

bool HasShape(const ProductForm& form) {
  const auto [m, n, k] = form.shape;
  const int bits = k * BitsOf(form.a);
  if (n != 8) return false;
  if (form.sparse) {
    if (form.a == Element::kB1 || form.a == Element::kF64) return false;
    if (IsFp8(form.a)) return m == 16 && k == 64 && form.d == Element::kF32;
    return m == 16 && (bits == 256 || bits == 512);
  }
  if (form.a == Element::kF64) {
    return m == 8 ? k == 4 : m == 16 && (k == 4 || k == 8 || k == 16);
  }
  if (m == 8) return !IsFloat(form.a) && bits == 128;
  return m == 16 && (bits == 128 || bits == 256);
}

void DecodeMma(Decoder& d) {
  BeginCollective(d);
  if (d.TakeWithPrefix("kind::") || d.Take("block_scale")) {
    d.Unsupported("block scaling and .kind are newer than sm_90");
    return;
  }
  ProductForm form = {.shape = RequireShape(d)};
  form.sparse = d.TakeOneOf({"sp", "sp::ordered_metadata"}).has_value();
  const bool a_by_rows = RequireIsRowMajor(d);
  const bool b_by_rows = RequireIsRowMajor(d);
  for (Element* type : {&form.d, &form.a, &form.b, &form.c}) {
    *type = RequireElement(d);
  }
  if (!CanMultiply(form.a, form.b, form.c) ||
      !CanMultiply(form.a, form.b, form.d)) {
    d.Malformed("its types do not go together");
  } else if (form.a == Element::kF16 && !form.sparse &&
             form.shape == MatrixShape{8, 8, 4}) {
    EmitQuadPairProduct(d, form, a_by_rows, b_by_rows);
  } else if (!HasShape(form)) {
    d.Unsupported("sm_90 has no such shape for these types");
  } else if (!a_by_rows || b_by_rows) {
    d.Malformed("this shape has only the layout .row.col");
  } else if (form.a == Element::kF64) {
    EmitDoubleProduct(d, form.shape);
  } else {
    EmitProduct(d, form);
  }
}

constexpr std::array kOpcodes = {
    Opcode{"mma",
           "every shape through sm_90, dense, .sp and .sp::ordered_metadata; "
           "f16, bf16, tf32, f64, e4m3, e5m2, s8, u8, s4, u4, b1",
           DecodeMma},
};

}  // namespace

Family MmaFamily() { return {"Warp matrix products", kOpcodes}; }

}  // namespace mgpu::sim::ptx
