#include "tools/diff/spellings.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ptx/parse/type.h"
#include "support/format.h"
#include "support/text.h"
#include "tools/diff/case.h"

namespace mgpu::tools::diff {
namespace {

// In `pattern`, each {a|b} stands for both. In `kinds`, F and T stand for the
// first and the last type in the first mnemonic, and W for T at twice its
// width.
struct Row {
  std::string_view pattern;
  std::string_view kinds;
  Tolerance tolerance;
};

// The ISA's bounds, widened by half a unit in the last place, since two results
// are compared with each other and not with the true value.
constexpr Tolerance kTwoUnits{0x1.4p-22, 0x1p-148};

// clang-format off
constexpr Row kRows[] = {
    // Integers.
    {"{add|sub|mul.lo|mul.hi|div|rem|min|max}.{u|s}{16|32|64}", "T T T"},
    {"{mad.lo|mad.hi|sad}.{u|s}{16|32|64}", "T T T T"},
    {"mul.wide.{u|s}{16|32}", "W T T"},
    {"mad.wide.{u|s}{16|32}", "W T T W"},
    {"{div|rem}.{u|s}{16|32|64} %d, %a, {1|-1|3|-7|16}", "T T"},
    {"{abs|neg}.s{16|32|64}", "T T"},
    {"{add|sub}.sat.s32", "T T T"},
    {"mul24.{lo|hi}.{u|s}32", "T T T"},
    {"mad24.{lo|hi}.{u|s}32", "T T T T"},
    {"{mad|mad24}.hi.sat.s32", "T T T T"},
    {"{add|min|max}.{u|s}16x2", "T T T"},
    {"{min|max}.relu.{s16x2|s32}", "T T T"},
    {"{dp4a|dp2a.lo|dp2a.hi}.{u|s}32.{u|s}32", "b32 b32 b32 b32"},
    {"{add|sub}.cc.{u|s}32 %d, %a, %b; {addc|subc}.u32 %d, %c, %d", "T T T T"},
    {"{add|sub}.cc.{u|s}64 %d, %a, %b; {addc|subc}.u64 %d, %c, %d", "T T T T"},
    {"add.cc.u32 %d, %a, %c; {addc|subc}.cc.u32 %d, %a, %b; addc.u32 %d, %d, 0", "T T T T"},
    {"mad.{lo|hi}.cc.{u|s}32 %d, %a, %b, %c; madc.{lo|hi}.s32 %d, %a, %b, %d", "T T T T"},
    {"mad.{lo|hi}.cc.{u|s}64 %d, %a, %b, %c; madc.hi.cc.u64 %d, %a, %b, %d; addc.u64 %d, %d, 0", "T T T T"},

    // Logic and bits.
    {"{and|or|xor}.{pred|b16|b32|b64}", "T T T"},
    {"{not.pred|not.b16|not.b32|not.b64|cnot.b16|cnot.b32|cnot.b64}", "T T"},
    {"lop3.b32 %d, %a, %b, %c, {0x01|0x1E|0x96|0xCA|0xE8}", "T T T T"},
    {"lop3.{and|or}.b32 %d|%p, %a, %b, %c, 0x80, %e; @%p not.b32 %d, %d", "T T T T pred"},
    {"{shl.b|shr.b|shr.u|shr.s}{16|32|64}", "T T count"},
    {"{shl.b|shr.u|shr.s}{16|32|64} %d, %a, {0|15|33|70}", "T T"},
    {"shf.{l|r}.{clamp|wrap}.b32", "T T T count"},
    {"{popc|clz}.b{32|64}", "u32 T"},
    {"bfind{|.shiftamt}.{u|s}{32|64}", "u32 T"},
    {"fns.b32", "T T lane step"},
    {"brev.b{32|64}", "T T"},
    {"bfe.{u|s}{32|64}", "T T count count"},
    {"bfi.b{32|64}", "T T T count count"},
    {"bmsk.{clamp|wrap}.b32", "T count count"},
    {"szext.{clamp|wrap}.{u|s}32", "T T count"},
    {"prmt.b32{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}", "T T T T"},

    // Floating point.
    {"{add|sub|mul}{|.rn|.rz|.rm|.rp}{.f64|.f32|.ftz.f32|.sat.f32|.ftz.sat.f32}", "T T T"},
    {"{add|sub|mul}{|.rn}{|.ftz}{|.sat}.f16{|x2}", "T T T"},
    {"{add|sub|mul}{|.rn}.bf16{|x2}", "T T T"},
    {"{fma|mad}.{rn|rz|rm|rp}{.f64|.f32|.ftz.f32|.sat.f32|.ftz.sat.f32}", "T T T T"},
    {"fma.rn{|.ftz}{|.sat|.relu}.f16{|x2}", "T T T T"},
    {"fma.{rn|rz|rm|rp|rn.relu}.bf16{|x2}", "T T T T"},
    {"div.{rn|rz|rm|rp}{.f32|.ftz.f32|.f64}", "T T T"},
    {"sqrt.{rn|rz|rm|rp}{.f32|.ftz.f32|.f64}", "T T"},
    {"rcp.{rn|rz|rm|rp}{|.ftz}.f{32|64}", "T T"},
    {"{min|max}{|.ftz}{|.NaN}{|.xorsign.abs}.{f16|f16x2|f32}", "T T T"},
    {"{min|max}{|.NaN}{|.xorsign.abs}.bf16{|x2}", "T T T"},
    {"{min.f64|max.f64|copysign.f32|copysign.f64}", "T T T"},
    {"{abs|neg}{|.ftz}.{f16|f16x2|f32}", "T T"},
    {"{abs|neg}.{bf16|bf16x2|f64}", "T T"},
    {"testp.{finite|infinite|number|notanumber|normal|subnormal}.f{32|64}", "pred T"},
    {"{mul|add|div|sub}.rn.f32 %d, %a, {0f3F800000|0f00000000|0f40000000}", "T T"},
    {"{mul|add|div|sub}.rn.f64 %d, %a, {1.0|0.0|2.0|-1.0}", "T T"},
    {"add.f64 %d, %a, {0f3FC00000|1.5|0d3FF8000000000000|3.0 / 2.0}", "T T"},
    {"add.f32 %d, %a, {0f3DCCCCCD|0.1|0d3FB999999999999A}", "T T"},

    // Approximations.
    {"div.{approx|full}{|.ftz}.f32", "T T T", kTwoUnits},
    {"{rcp|sqrt|rsqrt|ex2}.approx{|.ftz}.f32", "T T", kTwoUnits},
    {"{sin|cos}.approx{|.ftz}.f32", "T angle", {0, 0x1.8p-21}},
    {"lg2.approx{|.ftz}.f32", "T T", {0x1.4p-22, 0x1p-22}},
    {"tanh.approx.f32", "T T", {0x1p-11}},
    {"tanh.approx.f16{|x2}", "T T", {0, 0x1.8p-11}},
    {"tanh.approx.bf16{|x2}", "T T", {0, 0x1.8p-8}},
    {"ex2.approx.f16{|x2}", "T T", {0x1.8p-10, 0x1p-24}},
    {"ex2.approx.ftz.bf16{|x2}", "T T", {0x1.8p-7}},
    {"rsqrt.approx.f64", "T T", {0x1p-51}},
    {"{rcp|rsqrt}.approx.ftz.f64", "T T", {0x1p-19}},

    // Comparison and selection.
    {"setp.{eq|ne}.b{16|32|64}", "pred T T"},
    {"setp.{eq|ne|lt|le|gt|ge}.{u|s}{16|32|64}", "pred T T"},
    {"setp.{lo|ls|hi|hs}.u{16|32|64}", "pred T T"},
    {"setp.{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}.{f16|ftz.f16|bf16|f32|ftz.f32|f64}", "pred T T"},
    {"setp.lt.{and|or|xor}.{s32|f32|f16x2|ftz.f16x2|bf16x2} %p|%q, %a, %b, {|!}%c; selp.u32 %d, 1, 0, %p; @%q add.u32 %d, %d, 2", "u32 T T pred"},
    {"set.{le|ne}.{u32|s32|f32|f16|bf16}.{s16|u32|s64|f32|f64}", "F T T"},
    {"set.{eq|gtu}{|.ftz}.{u16|s16|u32|s32|f16}.f16", "F T T"},
    {"set.{eq|gtu}.{u16|s16|u32|s32}.bf16", "F T T"},
    {"set.{eq|gtu}.{u32.f16x2|ftz.s32.f16x2|f16x2.f16x2|u32.bf16x2|bf16x2.bf16x2|bf16.f16|ftz.u32.f32|ftz.f16.f32}", "F T T"},
    {"set.lt.{and|or|xor}.{u32.s32|f32.f32|f16x2.f16x2}", "F T T pred"},
    {"selp.{b16|s32|u64|f32|f64}", "T T T pred"},
    {"slct.{b16|f32|u64}.s32", "F F F T"},
    {"slct{|.ftz}.{b16|f32|u64}.f32", "F F F T"},

    // Conversion. AddIntegerConversions has more.
    {"cvt.{rni|rzi|rmi|rpi}.{u|s}{8|16|32|64}.{f16|f32|f64}", "F T"},
    {"cvt.{rni|rzi|rmi|rpi}.{u|s}{16|32|64}.bf16", "F T"},
    {"cvt.{rni|rzi|rmi|rpi}.ftz.{u|s}{8|16|32|64}.f32", "F T"},
    {"cvt.rzi.sat.{u8|s32}.{f16|f32|f64}", "F T"},
    {"cvt.{rn|rz|rm|rp}.{f16|f32|f64}.{u|s}{8|16|32|64}", "F T"},
    {"cvt.{rn|rz|rm|rp}.bf16.{u|s}{16|32|64}", "F T"},
    {"cvt.rn.sat.{f16|f32|f64}.s32", "F T"},
    {"cvt{|.rni|.rzi|.rmi|.rpi}{|.sat}.{f16.f16|f32.f32|f64.f64}", "F T"},
    {"cvt{|.rni|.rzi|.rmi|.rpi}{.bf16.bf16|.ftz.f32.f32|.ftz.sat.f32.f32}", "F T"},
    {"cvt.{rn|rz|rm|rp}{|.ftz}{|.sat}.{f16.f32|f32.f64}", "F T"},
    {"cvt.{rn|rz|rm|rp}.{f16.f64|sat.f16.f64|bf16.f32|ftz.bf16.f32|bf16.f64}", "F T"},
    {"cvt{|.rn|.rz|.rm|.rp}.{f16.bf16|bf16.f16|f32.bf16|f64.bf16}", "F T"},
    {"cvt{|.ftz}{|.sat}.{f32.f16|f64.f32}", "F T"},
    {"cvt.{f64.f16|sat.f64.f16|ftz.f32.bf16}", "F T"},
    {"cvt.{rn|rz}{.relu|.satfinite|.relu.satfinite}.{f16|bf16}.f32", "F T"},
    {"cvt.{rn|rz}{|.relu}{|.satfinite}.{f16x2|bf16x2}.f32", "F T T"},
    {"cvt.{rna|rna.satfinite|rn|rz|rn.relu|rz.relu}.tf32.f32", "f32 T"},
    {"cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f32", "F T T"},
    {"cvt.rn.satfinite{|.relu}.{e4m3x2|e5m2x2}.f16x2", "F T"},
    {"cvt.rn{|.relu}.f16x2.{e4m3x2|e5m2x2}", "F T"},
    {"cvt.pack.sat.{u|s}16.s32", "b32 s32 s32"},
    {"cvt.pack.sat.{u|s}{2|4|8}.s32.b32", "b32 s32 s32 b32"},
    {"cvt.{u8.s32|s8.u32|s16.u32|sat.s8.s32|rzi.s8.f32|rzi.s16.f32|s32.s32} %d, %a", "b64 T"},

    // Video.
    {"v{add|sub|absdiff|min|max}.{u32.u32.u32|s32.s32.s32|u32.s32.u32|s32.u32.s32}{|.sat} %d, {%a, %b|%a.b1, %b.h1}", "b32 b32 b32"},
    {"v{add|sub|absdiff}.{u32.u32.u32|s32.s32.s32}{|.sat}.{add|min|max} %d, {%a, %b|%a.h0, %b.b3}, %c", "b32 b32 b32 b32"},
    {"v{add|sub|max}.{u32.u32.s32|s32.s32.s32}{|.sat} %d.{b0|b2|h0|h1}, %a.h1, %b.b0, %c", "b32 b32 b32 b32"},
    {"v{shl|shr}.{u|s}32.{u|s}32.u32{|.sat}.{clamp|wrap} %d, %a{|.h1}, %b", "b32 b32 count"},
    {"v{shl|shr}.u32.u32.u32.{clamp|wrap}.add %d, %a{|.b1}, %b.b0, %c", "b32 b32 count b32"},
    {"vset.{u32.u32|s32.u32|s32.s32}.{eq|lt|ge}{ %d, %a, %b.h1|.add %d, %a, %b, %c|.max %d, %a, %b, %c| %d.b1, %a.b2, %b.b0, %c}", "b32 b32 b32 b32"},
    {"vmad.{u32.u32.u32|s32.s32.u32|s32.s32.s32}{|.po}{|.sat}{|.shr7|.shr15} %d, {%a, %b|%a.h0, %b.b1}, %c", "b32 b32 b32 b32"},
    {"vmad.s32.{u32.u32|s32.s32}{|.sat|.shr7} %d, {-%a.h1, %b.h0, %c|%a.h1, %b.h0, -%c|-%a.h1, -%b.h0, %c}", "b32 b32 b32 b32"},
    {"v{add|sub|avrg|absdiff|min|max}{2|4}.{u32.u32.u32|s32.s32.s32|u32.s32.u32}{|.sat|.add}", "b32 b32 b32 b32"},
    {"v{sub|avrg}2.s32.s32.u32{|.sat|.add} %d.{h0|h1|h10}, %a.h03, %b.h21, %c", "b32 b32 b32 b32"},
    {"v{sub|avrg}4.s32.s32.u32{|.sat|.add} %d.{b0|b31|b210}, %a.b0527, %b.b6143, %c", "b32 b32 b32 b32"},
    {"vset2.{u32.s32|s32.u32}.lt{|.add} %d.{h0|h1}, %a.h13, %b.h02, %c", "b32 b32 b32 b32"},
    {"vset4.{u32.s32|s32.u32}.lt{|.add} %d.{b1|b320}, %a.b7130, %b.b0264, %c", "b32 b32 b32 b32"},
    {"vset{2|4}.{u32.u32|s32.s32}.{eq|ne|lt|le|gt|ge}{|.add}", "b32 b32 b32 b32"},

    // Warps and memory.
    {"shfl.sync.{up|down|bfly|idx}.b32 %d|%p, %a, %b, {0|31|0x1800|0x181F}, -1; @!%p not.b32 %d, %d", "b32 b32 lane"},
    {"vote.sync.{all|any|uni}.pred %d, {|!}%a, -1", "pred pred"},
    {"vote.sync.ballot.b32 %d, {|!}%a, -1", "b32 pred"},
    {"match.{any|all}.sync.b32 %d, %a, -1", "b32 lane"},
    {"redux.sync.{add.u32|min.s32|max.s32|min.u32|max.u32|and.b32|or.b32|xor.b32} %d, %a, -1", "T T"},
    {"bar.red.popc.u32 %d, 0, %a", "u32 pred"},
    {"mov.u32 %d, %lane{id|mask_eq|mask_lt|mask_le|mask_gt|mask_ge}", "u32"},
    {"st.global.b64 [%global], %a; ld.global.{u|s}{8|16|32} %d, [%global]", "b64 b64"},
};

// Every operation is tried in each space, and leaves its result in %d.
constexpr std::string_view kAtomics =
    "{add.u32|add.s32|add.u64|add.f32|add.f64|add.noftz.f16|add.noftz.f16x2|"
    "add.noftz.bf16|add.noftz.bf16x2|min.u32|min.s32|min.u64|min.s64|max.u32|"
    "max.s32|max.u64|max.s64|inc.u32|dec.u32|and.b32|and.b64|or.b32|or.b64|"
    "xor.b32|xor.b64|exch.b32|exch.b64|cas.b16|cas.b32|cas.b64}";
// clang-format on

std::vector<std::string> Expand(std::string_view pattern) {
  const size_t open = pattern.find('{');
  if (open == std::string_view::npos) return {std::string(pattern)};
  const size_t close = pattern.find('}', open);
  const std::vector<std::string> tails = Expand(pattern.substr(close + 1));
  std::vector<std::string> texts;
  for (const std::string_view choice :
       Split(pattern.substr(open + 1, close - open - 1), '|')) {
    for (const std::string& tail : tails) {
      texts.push_back(Format("{}{}{}", pattern.substr(0, open), choice, tail));
    }
  }
  return texts;
}

// The types that the first mnemonic in `text` names.
std::vector<sim::ptx::Type> TypesIn(std::string_view text) {
  std::vector<sim::ptx::Type> types;
  for (const std::string_view word : Split(Split(text, ' ')[0], '.')) {
    if (const auto type = sim::ptx::ParseType(word)) types.push_back(*type);
  }
  return types;
}

std::string ResolveKind(std::string_view kind, std::string_view text) {
  if (kind.size() > 1) return std::string(kind);
  const std::vector<sim::ptx::Type> types = TypesIn(text);
  if (kind == "W") return Format("b{}", 16 * SizeOf(types.back()));
  return std::string(Name(kind == "F" ? types.front() : types.back()));
}

void AddRow(const Row& row, std::vector<Spelling>& spellings) {
  for (std::string& text : Expand(row.pattern)) {
    std::vector<std::string> kinds;
    for (const std::string_view kind : Split(row.kinds, ' ')) {
      kinds.push_back(ResolveKind(kind, text));
    }
    spellings.push_back({std::move(text), std::move(kinds), row.tolerance});
  }
}

void AddIntegerConversions(std::vector<Spelling>& spellings) {
  for (const std::string& pair :
       Expand("{u|s}{8|16|32|64}.{u|s}{8|16|32|64}")) {
    const sim::ptx::Type to = TypesIn(pair).front();
    const sim::ptx::Type from = TypesIn(pair).back();
    // ptxas refuses .sat where every value fits.
    const bool fits = IsSigned(to) == IsSigned(from)
                          ? SizeOf(to) >= SizeOf(from)
                          : IsSigned(to) && SizeOf(to) > SizeOf(from);
    AddRow({Format("cvt{}.{}", fits ? "" : "{|.sat}", pair), "F T"}, spellings);
  }
}

void AddAtomics(std::vector<Spelling>& spellings) {
  for (const std::string_view space : {"global", "shared"}) {
    for (const std::string& operation : Expand(kAtomics)) {
      const sim::ptx::Type type = TypesIn(operation).back();
      const bool swaps = operation.starts_with("cas");
      spellings.push_back(
          {Format("st.{0}.b{1} [%{0}], %a; atom.{0}.{2} %d, [%{0}], %b{3}; "
                  "ld.{0}.b{1} %d, [%{0}]",
                  space, 8 * SizeOf(type), operation, swaps ? ", %c" : ""),
           std::vector(swaps ? 4 : 3, std::string(Name(type)))});
    }
  }
}

}  // namespace

std::vector<Spelling> AllSpellings() {
  std::vector<Spelling> spellings;
  for (const Row& row : kRows) AddRow(row, spellings);
  AddIntegerConversions(spellings);
  AddAtomics(spellings);
  return spellings;
}

}  // namespace mgpu::tools::diff
