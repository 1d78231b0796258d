#include "sim/ptx/parse/target.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "sim/ptx/parse/module.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::ptx {
namespace {

struct Feature {
  // An opcode, or none for any, and modifiers that an instruction has all of.
  // Spaces part several of these.
  std::string_view patterns;
  uint32_t sm;
  uint32_t version;
  bool specific = false;  // It needs a target like sm_90a.
};

constexpr Feature kFeatures[] = {
    {"alloca stacksave stackrestore", 52, 73},
    {"add.f16 add.f16x2 sub.f16 sub.f16x2 mul.f16 mul.f16x2 fma.f16 fma.f16x2 "
     "abs.f16 abs.f16x2 neg.f16 neg.f16x2 set.f16 set.f16x2 setp.f16 "
     "setp.f16x2",
     53, 42},
    {"atom.add.f64 red.add.f64 atom.cta atom.gpu atom.sys red.cta red.gpu "
     "red.sys",
     60, 50},
    {"atom.f16x2 red.f16x2", 60, 62},
    {"dp2a dp4a", 61, 50},
    {"match fence wmma .relaxed .acquire .release .acq_rel", 70, 60},
    {"nanosleep", 70, 62},
    {"atom.f16 red.f16 atom.b16", 70, 63},
    {"mma", 70, 64},
    {".L1::evict_normal .L1::evict_unchanged .L1::evict_first .L1::evict_last "
     ".L1::no_allocate",
     70, 74},
    {"bmsk szext", 70, 76},
    {".b128", 70, 83},
    {"wmma.s8 wmma.u8", 72, 63},
    {"cvt.pack", 72, 65},
    {"wmma.m8n8k32 wmma.m8n8k128", 75, 63},
    {"ldmatrix mma.m16n8k8 mma.m8n8k16 mma.m8n8k32", 75, 65},
    {"tanh ex2.f16 ex2.f16x2 mma.m8n8k128", 75, 70},
    {".L2::64B .L2::128B", 75, 74},
    {"movmatrix", 75, 78},
    {"redux cp mbarrier .bf16 .bf16x2 .tf32 .NaN .relu min.f16 min.f16x2 "
     "max.f16 max.f16x2 cvt.f16x2 mma.m16n8k16 mma.m16n8k32 mma.f64 wmma.f64",
     80, 70},
    {"mma.m16n8k64 mma.m16n8k128 mma.m16n8k256", 80, 70},
    {"mma.sp", 80, 71},
    {"createpolicy discard applypriority .L2::cache_hint .L2::256B", 80, 74},
    {".xorsign", 86, 72},
    {".e4m3x2 .e5m2x2", 89, 78},
    {"mma.e4m3 mma.e5m2", 89, 84},
    {"cvt.bf16.u16 cvt.bf16.s16 cvt.bf16.u32 cvt.bf16.s32 cvt.bf16.u64 "
     "cvt.bf16.s64 cvt.bf16.f16 cvt.bf16.f64",
     90, 78},
    {"stmatrix mapa getctarank griddepcontrol mbarrier.try_wait .cluster "
     ".shared::cluster add.bf16 add.bf16x2 sub.bf16 sub.bf16x2 mul.bf16 "
     "mul.bf16x2 setp.bf16 setp.bf16x2 set.bf16 set.bf16x2 ex2.bf16 ex2.bf16x2 "
     "tanh.bf16 tanh.bf16x2 .noftz.bf16 .noftz.bf16x2",
     90, 78},
    {"mma.m16n8k4.f64 mma.m16n8k8.f64 mma.m16n8k16.f64", 90, 78},
    {"elect cp.bulk fence.async .expect_tx .complete_tx .s16x2 .u16x2 min.relu "
     "max.relu",
     90, 80},
    {"st.async red.async multimem atom.v2 atom.v4 atom.v8 red.v2 red.v4 red.v8",
     90, 81},
    {"tensormap atom.b128", 90, 83},
    {"wgmma setmaxnreg", 90, 80, true},
    {"tensormap.replace", 90, 83, true},
};

bool Matches(std::string_view pattern, const Instruction& instruction) {
  const std::string_view opcode = pattern.substr(0, pattern.find('.'));
  if (!opcode.empty() && opcode != instruction.opcode) return false;
  return std::ranges::all_of(
      Split(pattern.substr(opcode.size()), '.'), [&](std::string_view word) {
        return word.empty() ||
               std::ranges::count(instruction.modifiers, word) != 0;
      });
}

}  // namespace

uint32_t DigitsOf(std::string_view text) {
  uint32_t number = 0;
  for (const char c : text.substr(0, 12)) {
    if (c >= '0' && c <= '9' && number < 100000)
      number = number * 10 + (c - '0');
  }
  return number;
}

std::optional<std::string> FindUnmetNeed(const Module& module,
                                         const Instruction& instruction) {
  const uint32_t sm = DigitsOf(module.target);
  const bool specific =
      module.target.ends_with('a') || module.target.ends_with('f');
  // The newest first, so that one change of target is enough.
  for (const Feature& feature : std::views::reverse(kFeatures)) {
    const bool on_target = sm >= feature.sm && (specific || !feature.specific);
    if ((on_target && module.version >= feature.version) ||
        std::ranges::none_of(Split(feature.patterns, ' '),
                             [&](std::string_view pattern) {
                               return Matches(pattern, instruction);
                             })) {
      continue;
    }
    return Format(
        ".target sm_{}{} and .version {}.{} or later, and the module has {} "
        "and {}.{}",
        feature.sm, feature.specific ? "a" : "", feature.version / 10,
        feature.version % 10, module.target, module.version / 10,
        module.version % 10);
  }
  return std::nullopt;
}

}  // namespace mgpu::sim::ptx
