// wgmma: every type, dense and sparse, with each source of A, transposition and
// sign. Descriptors are inputs, so each trial has another layout.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

constexpr int kThreads = 128;

struct Form {
  std::string_view d, a, b;
  int n = 16;
  bool sparse = false;
  bool a_in_registers = false;
  int selector = 0;
  int scale_a = 1, scale_b = 1;
  int transpose_a = 0, transpose_b = 0;
  std::string_view suffix = "";
  bool odd_layouts = false;  // With base offsets and unaligned strides.

  int k() const { return (sparse ? 512 : 256) / BitsOf(a); }
};

// Enough for the largest strides that AddDescriptor picks.
int RegionBytes(int rows) { return rows / 8 * 1024 + 5120; }

void AddDescriptor(Words& words, Inputs& inputs, int region, uint32_t mode,
                   bool odd) {
  // Modes 1, 2 and 3 swizzle rows of 128, 64 and 32 bytes.
  const uint32_t atom = mode == 0 ? 128 : 2048 >> mode;
  const uint32_t unit = odd ? 16 : atom;
  const auto stride = [&] { return unit * (1 + inputs.Below(1024 / unit)); };
  uint32_t start = region + unit * inputs.Below(1024 / unit);
  if (!odd && mode == 1) start += 32 * inputs.Below(3);
  const uint32_t leading = stride();
  const uint32_t strided = stride();
  const uint32_t base_offset = odd ? inputs.Below(8) : 0;
  words.push_back(start >> 4 | leading >> 4 << 16);
  words.push_back(strided >> 4 | base_offset << 17 | mode << 30);
}

std::string Instruction(const Form& form) {
  return Format("wgmma.mma_async{}.sync.aligned.m64n{}k{}.{}.{}.{}{}",
                form.sparse ? ".sp" : "", form.n, form.k(), form.d, form.a,
                form.b, form.suffix);
}

std::string Immediates(const Form& form) {
  if (form.d == "s32") return "";
  std::string text = Format(",{},{}", form.scale_a, form.scale_b);
  if (BitsOf(form.a) != 16) return text;
  if (!form.a_in_registers) text += Format(",{}", form.transpose_a);
  return text + Format(",{}", form.transpose_b);
}

// A block's input is A's region, B's region, two descriptors, whether to add,
// padding, and then each thread's A, metadata and accumulator.
GeneratedKernel WgmmaCase(const Form& form) {
  const Fragment a('a', form.a, 4);
  const Fragment d('d', form.d, form.n * BitsOf(form.d) / 64);
  const int a_bytes = RegionBytes(64);
  const int tile_bytes = a_bytes + RegionBytes(form.n);
  GeneratedKernel test;
  test.name =
      Format("{}/{}:{}{}{}{}", form.sparse ? "wgmma_sparse" : "wgmma",
             Instruction(form), form.a_in_registers ? "rs" : "ss",
             Immediates(form), form.sparse ? Format("#{}", form.selector) : "",
             form.odd_layouts ? ":odd" : "");
  test.blocks = form.n > 64 ? 4 : kRegimes + 2;
  test.threads = kThreads;
  Inputs inputs(test.name);
  const uint32_t first_mode = inputs.Below(4);
  for (int block = 0; block < test.blocks; ++block) {
    const auto regime = static_cast<Regime>(block % kRegimes);
    inputs.AddFactors(test.input, form.a, regime, a_bytes / 4);
    inputs.AddFactors(test.input, form.b, regime, (tile_bytes - a_bytes) / 4);
    AddDescriptor(test.input, inputs, 0, (first_mode + block / 2) % 4,
                  form.odd_layouts);
    AddDescriptor(test.input, inputs, a_bytes, (first_mode + block) % 4,
                  form.odd_layouts);
    test.input.insert(test.input.end(), {block == kRegimes ? 0U : 1U, 0, 0, 0});
    for (int thread = 0; thread < kThreads; ++thread) {
      inputs.AddFactors(test.input, form.a, regime, a.words());
      test.input.push_back(inputs.SparsityMetadata(form.a, true));
      inputs.AddAddends(test.input, form.d, regime, d.words());
    }
  }
  test.output.resize(size_t{kThreads} * test.blocks * d.words());

  std::string body = a.Declare() + d.Declare() + FillTile(tile_bytes) +
                     ThreadAddress("%x0", "%in", 4 * (5 + d.words())) +
                     ThreadAddress("%x1", "%out", 4 * d.words()) +
                     a.Load("%x0", tile_bytes + 32) +
                     d.Load("%x0", tile_bytes + 52);
  body += Format(
      R"(ld.global.b32 %r0, [%x0+{}];
ld.global.v2.b64 {{%x2, %x3}}, [%in+{}];
ld.global.b32 %r1, [%in+{}];
setp.ne.u32 %p0, %r1, 0;
shr.u32 %r2, %tile, 4;
cvt.u64.u32 %x4, %r2;
add.u64 %x2, %x2, %x4;
add.u64 %x3, %x3, %x4;
wgmma.fence.sync.aligned;
{} {}, {}, %x3{}, %p0{};
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
)",
      tile_bytes + 48, tile_bytes, tile_bytes + 16, Instruction(form), d.List(),
      form.a_in_registers ? a.List() : "%x2",
      form.sparse ? Format(", %r0, {}", form.selector) : "", Immediates(form));
  test.image = KernelText(test, body + d.Store("%x1", 0), tile_bytes);
  return test;
}

std::vector<Form> Types() {
  std::vector<Form> forms = {{"f16", "f16", "f16"},
                             {"f32", "f16", "f16"},
                             {"f32", "bf16", "bf16"},
                             {"f32", "tf32", "tf32"}};
  for (const std::string_view a : {"e4m3", "e5m2"}) {
    for (const std::string_view b : {"e4m3", "e5m2"}) {
      forms.push_back({"f16", a, b});
      forms.push_back({"f32", a, b});
    }
  }
  for (const std::string_view a : {"s8", "u8"}) {
    for (const std::string_view b : {"s8", "u8"}) {
      forms.push_back({"s32", a, b});
      forms.push_back({.d = "s32", .a = a, .b = b, .suffix = ".satfinite"});
    }
  }
  return forms;
}

}  // namespace

std::vector<GeneratedKernel> WgmmaCases() {
  std::vector<GeneratedKernel> cases;
  const auto add = [&](const Form& form) { cases.push_back(WgmmaCase(form)); };
  for (const bool sparse : {false, true}) {
    for (Form form : Types()) {
      form.sparse = sparse;
      add(form);
      form.a_in_registers = true;
      form.selector = sparse && BitsOf(form.a) >= 16 ? 1 : 0;
      (form.a == form.b ? form.scale_a : form.scale_b) = -1;
      add(form);
    }
    for (const bool odd : {false, true}) {
      for (const int transposes : {0, 1, 2, 3}) {
        add({.d = "f32",
             .a = "f16",
             .b = "f16",
             .n = transposes == 3 ? 136 : 24,
             .sparse = sparse,
             .scale_a = -1,
             .scale_b = -1,
             .transpose_a = transposes & 1,
             .transpose_b = transposes >> 1,
             .odd_layouts = odd});
      }
    }
  }
  for (const bool a_in_registers : {false, true}) {
    add({.d = "s32",
         .a = "b1",
         .b = "b1",
         .a_in_registers = a_in_registers,
         .suffix = ".and.popc"});
  }
  for (const int n : {8, 64, 128, 224}) {
    add({"f32", "bf16", "bf16", n});
    add({.d = "f16",
         .a = "f16",
         .b = "f16",
         .n = n,
         .a_in_registers = true,
         .transpose_b = 1});
  }
  return cases;
}

}  // namespace mgpu::recorded
