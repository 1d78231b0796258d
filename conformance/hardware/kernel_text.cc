#include "conformance/hardware/kernel_text.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "conformance/hardware/inputs.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

// Runs `move` with %at as each 16-byte offset below `bytes`.
std::string ForEachChunk(int bytes, std::string_view move) {
  return Format(R"({{
.reg .b32 %at, %step, %near, %v<4>;
.reg .b64 %far;
.reg .pred %done;
mul.lo.u32 %at, %tid0, 16;
mov.u32 %step, %ntid.x;
AGAIN:
setp.ge.u32 %done, %at, {};
@%done bra END;
add.u32 %near, %tile, %at;
cvt.u64.u32 %far, %at;
{}
mad.lo.u32 %at, %step, 16, %at;
bra AGAIN;
END:
fence.proxy.async;
bar.sync 0;
}}
)",
                bytes, move);
}

}  // namespace

std::string KernelText(const GeneratedKernel& test, std::string_view body,
                       int tile_bytes) {
  std::string_view map_parameter;
  std::string_view map_address;
  if (test.tensor && test.map_by_value) {
    map_parameter = ", .param .align 64 .b8 map[128]";
    map_address = "mov.u64 %map, map;\ncvta.param.u64 %map, %map;";
  } else if (test.tensor) {
    map_parameter = ", .param .u64 map";
    map_address = "ld.param.u64 %map, [map];";
  }
  return Format(R"(.version 8.7
.target sm_90a
.address_size 64
.visible .entry run(.param .u64 input, .param .u64 output{})
.maxntid {}
.minnctapersm 1
{{
.shared .align 1024 .b8 tile[{}];
.shared .align 16 .b64 barriers[4];
.reg .b32 %tid0, %block, %tile, %bar, %r<16>;
.reg .b64 %in, %out, %map, %x<16>;
.reg .pred %first, %p<4>;
mov.u32 %tid0, %tid.x;
mov.u32 %block, %ctaid.x;
setp.eq.u32 %first, %tid0, 0;
mov.u32 %tile, tile;
mov.u32 %bar, barriers;
ld.param.u64 %in, [input];
ld.param.u64 %out, [output];
mad.wide.u32 %in, %block, {}, %in;
mad.wide.u32 %out, %block, {}, %out;
{}
{}
ret;
}}
)",
                map_parameter, test.threads, std::max(tile_bytes, 16),
                test.input.size() * 4 / test.blocks,
                test.output.size() * 4 / test.blocks, map_address, body);
}

Fragment::Fragment(char name, std::string_view type, int words)
    : name_(name), bits_(type == "f64" ? 64 : 32), count_(words * 32 / bits_) {}

std::string Fragment::Declare() const {
  return Format(".reg .b{} %{}<{}>;\n", bits_, name_, count_);
}

std::string Fragment::List() const {
  std::string text;
  for (int i = 0; i < count_; ++i) {
    text += Format("{}%{}{}", i == 0 ? "{" : ", ", name_, i);
  }
  return text + "}";
}

std::string Fragment::Load(std::string_view address, int offset) const {
  std::string text;
  for (int i = 0; i < count_; ++i) {
    text += Format("ld.global.b{} %{}{}, [{}+{}];\n", bits_, name_, i, address,
                   offset + i * bits_ / 8);
  }
  return text;
}

std::string Fragment::Store(std::string_view address, int offset) const {
  std::string text;
  for (int i = 0; i < count_; ++i) {
    text += Format("st.global.b{} [{}+{}], %{}{};\n", bits_, address,
                   offset + i * bits_ / 8, name_, i);
  }
  return text;
}

std::string ThreadAddress(std::string_view to, std::string_view base,
                          int bytes) {
  return Format("mad.wide.u32 {}, %tid0, {}, {};\n", to, bytes, base);
}

std::string FillTile(int bytes) {
  return ForEachChunk(bytes, R"(add.u64 %far, %far, %in;
ld.global.v4.b32 {%v0, %v1, %v2, %v3}, [%far];
st.shared.v4.b32 [%near], {%v0, %v1, %v2, %v3};)");
}

std::string DumpTile(int bytes) {
  return "bar.sync 0;\n" + ForEachChunk(bytes, R"(add.u64 %far, %far, %out;
ld.shared.v4.b32 {%v0, %v1, %v2, %v3}, [%near];
st.global.v4.b32 [%far], {%v0, %v1, %v2, %v3};)");
}

std::string AwaitPhase(std::string_view address, int parity) {
  return Format(R"({{
.reg .pred %done;
WAIT:
mbarrier.try_wait.parity.shared::cta.b64 %done, [{}], {};
@!%done bra WAIT;
}}
)",
                address, parity);
}

GeneratedKernel ProductCase(std::string_view group, const Product& product) {
  const bool sparse = product.selector >= 0;
  GeneratedKernel test;
  test.name = Format("{}/{}", group, product.instruction);
  if (sparse) test.name += Format("#{}", product.selector);
  test.blocks = 2 * kRegimes;
  Inputs inputs(test.name);
  for (int thread = 0; thread < test.blocks * 32; ++thread) {
    const auto regime = static_cast<Regime>(thread / 32 % kRegimes);
    inputs.AddFactors(test.input, product.a_type, regime, product.a_words);
    inputs.AddFactors(test.input, product.b_type, regime, product.b_words);
    inputs.AddAddends(test.input, product.c_type, regime, product.c_words);
    if (sparse) {
      const bool ordered =
          product.instruction.find("ordered") != std::string::npos;
      test.input.push_back(inputs.SparsityMetadata(product.a_type, ordered));
    }
  }
  test.output.resize(size_t{32} * test.blocks * product.d_words);

  const Fragment a('a', product.a_type, product.a_words);
  const Fragment b('b', product.b_type, product.b_words);
  const Fragment c('c', product.c_type, product.c_words);
  const Fragment d('d', product.d_type, product.d_words);
  std::string body =
      ThreadAddress("%x0", "%in",
                    static_cast<int>(test.input.size()) / test.blocks / 8) +
      ThreadAddress("%x1", "%out", 4 * d.words()) + d.Declare();
  int offset = 0;
  for (const Fragment& operand : {a, b, c}) {
    body += operand.Declare() + operand.Load("%x0", offset);
    offset += 4 * operand.words();
  }
  if (sparse) body += Format("ld.global.b32 %r0, [%x0+{}];\n", offset);
  body += Format("{} {}, {}, {}, {}{};\n", product.instruction, d.List(),
                 a.List(), b.List(), c.List(),
                 sparse ? Format(", %r0, {}", product.selector) : "");
  test.image = KernelText(test, body + d.Store("%x1", 0));
  return test;
}

}  // namespace mgpu::recorded
