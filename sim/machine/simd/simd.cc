#include "sim/machine/simd/simd.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "sim/machine/simd/targets.h"

namespace mgpu::sim::exec {

// Null where the build left one out.
[[gnu::weak]] std::span<const VectorEntry> PortableOps(VectorOps& ops);
[[gnu::weak]] std::span<const VectorEntry> Avx2Ops(VectorOps& ops);
[[gnu::weak]] std::span<const VectorEntry> Avx512Ops(VectorOps& ops);

namespace {

template <typename Visit>
void ForEachPart(std::string_view text, char separator, Visit visit) {
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    visit(text.substr(begin, end - begin));
    begin = end + 1;
  }
}

void AddSpellings(std::string start, std::string_view rest,
                  const VectorEntry& entry, VectorOps& ops) {
  const size_t open = rest.find('{');
  start += rest.substr(0, open);
  if (open == std::string_view::npos) {
    ops.by_spelling[start] = {entry.run, std::string(entry.widths)};
    return;
  }
  const size_t close = rest.find('}');
  ForEachPart(rest.substr(open + 1, close - open - 1), ',',
              [&](std::string_view choice) {
                AddSpellings(start + std::string(choice),
                             rest.substr(close + 1), entry, ops);
              });
}

template <Simd kLevel, std::span<const VectorEntry> (*kMake)(VectorOps&)>
Result<const VectorOps*> Table() {
  if (const auto make = kMake; make == nullptr) {
    return Fail(Kind::kUnsupported,
                "this build has vector code for other instructions only; build "
                "it without --define=mgpu_simd");
  }
  static const VectorOps* const table = [] {
    auto* ops = new VectorOps{.level = kLevel};
    for (const VectorEntry& entry : kMake(*ops)) {
      ForEachPart(entry.spellings, ' ', [&](std::string_view pattern) {
        AddSpellings("", pattern, entry, *ops);
      });
    }
    return ops;
  }();
  return table;
}

}  // namespace

Result<const VectorOps*> FindVectorOps(Simd choice) {
  const auto wants = [choice](Simd level) {
    return choice == level || choice == Simd::kAuto;
  };
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  if (avx512 && wants(Simd::kAvx512)) return Table<Simd::kAvx512, Avx512Ops>();
  if (avx2 && wants(Simd::kAvx2)) return Table<Simd::kAvx2, Avx2Ops>();
#endif
  if (wants(Simd::kPortable)) return Table<Simd::kPortable, PortableOps>();
  return Fail(
      Kind::kUnsupported,
      "this processor lacks the {} instructions that MGPU_SIMD asks for",
      choice == Simd::kAvx512 ? "AVX-512" : "AVX2");
}

}  // namespace mgpu::sim::exec
