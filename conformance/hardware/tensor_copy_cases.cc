// Bulk copies through tensor maps: ranks, types, swizzles, strides, boxes that
// leave the tensor, reductions and multicast.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

using tools::diff::Tensor;

constexpr int kTileBytes = 8192;
constexpr int kTensorBytes = 32768;

struct DataType {
  std::string_view name;
  uint32_t bytes;
  std::string_view values;  // The PTX type of its inputs.
};

// In the order of CUtensorMapDataType.
constexpr std::array<DataType, 13> kDataTypes = {{{"u8", 1, "b32"},
                                                  {"u16", 2, "b32"},
                                                  {"u32", 4, "b32"},
                                                  {"s32", 4, "b32"},
                                                  {"u64", 8, "b32"},
                                                  {"s64", 8, "b32"},
                                                  {"f16", 2, "f16"},
                                                  {"f32", 4, "f32"},
                                                  {"f64", 8, "f64"},
                                                  {"bf16", 2, "bf16"},
                                                  {"f32_ftz", 4, "f32"},
                                                  {"tf32", 4, "f32"},
                                                  {"tf32_ftz", 4, "f32"}}};
constexpr int kU16 = 1;
constexpr int kU32 = 2;
constexpr int kFirstFloat = 6;

struct Copy {
  Tensor tensor;
  std::vector<int> corner;
  int tile_offset = 0;
  bool by_value = false;
};

// A tensor with padded rows and a box of `row_bytes` a row that sticks out of
// its far end in each dimension.
Copy Overhanging(int data_type, int rank, uint32_t row_bytes) {
  const uint32_t element = kDataTypes[data_type].bytes;
  Copy copy;
  Tensor& tensor = copy.tensor;
  tensor.data_type = data_type;
  tensor.sizes = {(row_bytes + 16) / element};
  tensor.box = {row_bytes / element};
  copy.corner = {static_cast<int>(32 / element)};
  if (row_bytes == 16) copy.corner[0] /= 2;
  uint64_t stride = row_bytes + 32;
  for (int i = 1; i < rank; ++i) {
    tensor.byte_strides.push_back(stride);
    tensor.sizes.push_back(rank == 2 ? 20 : 3);
    tensor.box.push_back(rank == 2 ? 19 : 3 - i / 3);
    copy.corner.push_back(rank == 2 ? 3 : 1 + i / 4);
    stride *= tensor.sizes.back();
  }
  tensor.element_strides.assign(rank, 1);
  return copy;
}

std::string Operand(const Copy& copy) {
  std::string text;
  for (const int coordinate : copy.corner) {
    text += Format("{}{}", text.empty() ? "" : ", ", coordinate);
  }
  return Format("[%map, {{{}}}]", text);
}

uint32_t BoxBytes(const Tensor& tensor) {
  const bool interleaved = tensor.interleave != 0;
  uint32_t bytes =
      interleaved ? 16 * tensor.interleave : kDataTypes[tensor.data_type].bytes;
  for (size_t i = 0; i < tensor.box.size(); ++i) {
    if (interleaved && i + 2 == tensor.box.size()) continue;
    const uint32_t step = i > 0 || interleaved ? tensor.element_strides[i] : 1;
    bytes *= (tensor.box[i] + step - 1) / step;
  }
  return bytes;
}

Words Values(Inputs& inputs, const Tensor& tensor) {
  constexpr std::array<Regime, 4> kMix = {Regime::kNearOne, Regime::kTiny,
                                          Regime::kSomeSpecial,
                                          Regime::kAnyFinite};
  Words words;
  for (int i = 0; i < kTensorBytes / 16; ++i) {
    inputs.AddAddends(words, kDataTypes[tensor.data_type].values,
                      kMix[inputs.Below(4)], 4);
  }
  // Loading a tf32 rounds it, so some values are ties.
  const bool rounds = kDataTypes[tensor.data_type].name.starts_with("tf32");
  for (size_t i = 0; rounds && i < words.size(); i += 5) {
    words[i] = (words[i] & ~0x1fffU) | 0x1000;
  }
  return words;
}

GeneratedKernel Load(std::string_view name, const Copy& copy) {
  GeneratedKernel test;
  test.name = Format("tensor_copy/load.{}", name);
  test.tensor = copy.tensor;
  test.map_by_value = copy.by_value;
  Inputs inputs(test.name);
  test.input = Values(inputs, copy.tensor);
  test.output.resize(kTileBytes / 4);
  const size_t rank = copy.corner.size();
  test.image = KernelText(
      test,
      Format(R"(@%first mbarrier.init.shared::cta.b64 [%bar], 1;
{}
@%first prefetch.tensormap [%map];
@%first cp.async.bulk.prefetch.tensor.{}d.L2.global.tile {};
@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], {};
@%first cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [%tile+{}], {}, [%bar];
{}{})",
             FillTile(kTileBytes), rank, Operand(copy), BoxBytes(copy.tensor),
             rank, copy.tile_offset, Operand(copy), AwaitPhase("%bar", 0),
             DumpTile(kTileBytes)),
      kTileBytes);
  return test;
}

// `operation` is a reduction's, or empty for a plain store.
GeneratedKernel Store(std::string_view name, const Copy& copy,
                      std::string_view operation = "") {
  GeneratedKernel test;
  test.name = Format("tensor_copy/store{}.{}", operation, name);
  test.tensor = copy.tensor;
  test.tensor->argument = 1;  // The output.
  test.map_by_value = copy.by_value;
  Inputs inputs(test.name);
  test.input = Values(inputs, copy.tensor);
  test.output = Values(inputs, copy.tensor);
  test.image = KernelText(
      test,
      FillTile(kTileBytes) +
          Format(
              R"(@%first cp{}.async.bulk.tensor.{}d.global.shared::cta{}.tile.bulk_group {}, [%tile+{}];
cp.async.bulk.commit_group;
cp.async.bulk.wait_group 0;)",
              operation.empty() ? "" : ".reduce", copy.corner.size(), operation,
              Operand(copy), copy.tile_offset),
      kTileBytes);
  return test;
}

// Block 0 loads one box for blocks 0, 1 and 3 of four.
GeneratedKernel Multicast() {
  Copy copy = Overhanging(kU16, 2, 128);
  copy.tensor.swizzle = 3;
  GeneratedKernel test;
  test.name = "tensor_copy/load.multicast";
  test.tensor = copy.tensor;
  test.blocks = test.cluster = 4;
  test.input = Inputs(test.name).Random(kTensorBytes / 4);
  test.output.resize(kTileBytes);
  test.image = KernelText(
      test,
      Format(R"(.reg .b16 %mask;
@%first mbarrier.init.shared::cta.b64 [%bar], 1;
{}
fence.mbarrier_init.release.cluster;
barrier.cluster.arrive;
barrier.cluster.wait;
setp.eq.u32 %p0, %block, 2;
selp.u32 %r0, 0, {}, %p0;
@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], %r0;
setp.eq.and.u32 %p0, %block, 0, %first;
mov.b16 %mask, 11;
createpolicy.fractional.L2::evict_last.b64 %x0, 1.0;
@%p0 cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [%tile], {}, [%bar], %mask, %x0;
{}{}
barrier.cluster.arrive;
barrier.cluster.wait;)",
             FillTile(kTileBytes), BoxBytes(copy.tensor), Operand(copy),
             AwaitPhase("%bar", 0), DumpTile(kTileBytes)),
      kTileBytes);
  return test;
}

// Edits a copy of the map in shared memory, publishes it, and loads through it.
GeneratedKernel Replace() {
  Copy copy = Overhanging(kU16, 2, 64);
  GeneratedKernel test;
  test.name = "tensor_copy/load.replace";
  test.tensor = copy.tensor;
  test.input = Inputs(test.name).Random(kTensorBytes / 4);
  test.output.resize(kTileBytes / 4);
  test.image = KernelText(test,
                          Format(R"(.shared .align 128 .b8 draft[128];
@%first mbarrier.init.shared::cta.b64 [%bar], 1;
{}
mad.wide.u32 %x0, %tid0, 4, %map;
ld.global.b32 %r0, [%x0];
mov.u32 %r1, draft;
mad.lo.u32 %r2, %tid0, 4, %r1;
st.shared.b32 [%r2], %r0;
bar.sync 0;
add.u64 %x1, %in, 256;
@%first tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%r1], %x1;
@%first tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%r1], 1, 9;
@%first tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%r1], 0, 208;
@%first tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%r1], 1, 16;
@%first tensormap.replace.tile.element_stride.shared::cta.b1024.b32 [%r1], 1, 2;
@%first tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%r1], 2;
@%first tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%r1], 10;
@%first tensormap.replace.tile.fill_mode.shared::cta.b1024.b32 [%r1], 1;
@%first tensormap.replace.tile.interleave_layout.shared::cta.b1024.b32 [%r1], 0;
@%first tensormap.replace.tile.rank.shared::cta.b1024.b32 [%r1], 1;
bar.sync 0;
tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%map], [%r1], 128;
fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], 512;
@%first cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%tile], {}, [%bar];
{}{})",
                                 FillTile(kTileBytes), Operand(copy),
                                 AwaitPhase("%bar", 0), DumpTile(kTileBytes)),
                          kTileBytes);
  return test;
}

void AddBoth(std::vector<GeneratedKernel>& cases, std::string_view name,
             const Copy& copy) {
  cases.push_back(Load(name, copy));
  cases.push_back(Store(name, copy));
}

void AddTypes(std::vector<GeneratedKernel>& cases) {
  for (int type = 0; std::cmp_less(type, kDataTypes.size()); ++type) {
    const std::string_view name = kDataTypes[type].name;
    Copy copy = Overhanging(type, 2, 256);
    AddBoth(cases, name, copy);
    if (type >= kU32 && name != "s64") {
      cases.push_back(Store(name, copy, ".add"));
    }
    if (type >= kU32 && (type < kFirstFloat || kDataTypes[type].bytes == 2)) {
      cases.push_back(Store(name, copy, ".min"));
      cases.push_back(Store(name, copy, ".max"));
    }
    if (name == "u32" || name == "s32" || name == "u64") {
      for (const std::string_view operation : {".and", ".or", ".xor"}) {
        cases.push_back(Store(name, copy, operation));
      }
    }
    copy.tensor.fill_with_nan = true;
    if (type >= kFirstFloat)
      cases.push_back(Load(Format("{}.nan", name), copy));
  }
  cases.push_back(Store("u32", Overhanging(kU32, 2, 256), ".inc"));
  cases.push_back(Store("u32", Overhanging(kU32, 2, 256), ".dec"));
}

void AddSwizzles(std::vector<GeneratedKernel>& cases) {
  for (const int swizzle : {1, 2, 3}) {
    for (uint32_t row = 16; row <= 16U << swizzle; row *= 2) {
      for (const int offset : {0, 384}) {
        Copy copy = Overhanging(kU16, 2, row);
        copy.tensor.swizzle = swizzle;
        copy.tile_offset = offset;
        AddBoth(cases, Format("swizzle{}.row{}+{}", 16 << swizzle, row, offset),
                copy);
      }
    }
  }
}

void AddGeometries(std::vector<GeneratedKernel>& cases) {
  for (int rank = 1; rank <= 5; ++rank) {
    Copy copy = Overhanging(kU32, rank, 48);
    copy.by_value = rank % 2 == 0;
    AddBoth(cases, Format("{}d", rank), copy);
    for (int& coordinate : copy.corner) coordinate = -1;
    copy.corner[0] = -4;
    cases.push_back(Load(Format("{}d.negative", rank), copy));
  }
  Copy copy = Overhanging(kU16, 2, 64);
  copy.tensor.element_strides = {1, 3};
  AddBoth(cases, "strided_rows", copy);
  copy.tensor.element_strides = {2, 1};
  AddBoth(cases, "strided_columns", copy);
  copy = Overhanging(kU16, 2, 64);
  copy.tensor.sizes[0] -= 3;
  AddBoth(cases, "ragged", copy);
  copy.tensor.data_type = kFirstFloat;
  cases.push_back(Store("ragged", copy, ".add"));
  copy.corner = {4096, 100};
  AddBoth(cases, "outside", copy);
}

void AddInterleaved(std::vector<GeneratedKernel>& cases) {
  for (const int interleave : {1, 2}) {
    const std::string name = Format("interleave{}", 16 * interleave);
    Copy copy = {.tensor = {.data_type = kU16,
                            .sizes = {12, 3, 4},
                            .byte_strides = {512, 2048},
                            .box = {16, 2, 3},
                            .element_strides = {1, 1, 1},
                            .interleave = interleave,
                            .swizzle = interleave - 1},
                 .corner = {1, 1, 2}};
    AddBoth(cases, name + ".3d", copy);
    copy.tensor.element_strides = {3, 1, 2};
    AddBoth(cases, name + ".strided", copy);
    copy.tensor.sizes = {12, 4, 3, 3};
    copy.tensor.byte_strides = {512, 2048, 8192};
    copy.tensor.box = {8, 3, 2, 2};
    copy.tensor.element_strides = {1, 1, 1, 1};
    copy.tensor.swizzle = interleave == 1 ? 3 : 1;
    copy.corner = {5, 2, 1, 1};
    AddBoth(cases, name + ".4d", copy);
  }
}

}  // namespace

std::vector<GeneratedKernel> TensorCopyCases() {
  std::vector<GeneratedKernel> cases = {Multicast(), Replace()};
  AddTypes(cases);
  AddSwizzles(cases);
  AddGeometries(cases);
  AddInterleaved(cases);
  return cases;
}

}  // namespace mgpu::recorded
