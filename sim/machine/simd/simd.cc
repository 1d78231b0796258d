#include "sim/machine/simd/simd.h"

namespace mgpu::sim {

// Null where the build left one out. The processor must have the instructions.
[[gnu::weak]] const VectorOps* PortableOps();
[[gnu::weak]] const VectorOps* Avx2Ops();
[[gnu::weak]] const VectorOps* Avx512Ops();

namespace {

Result<const VectorOps*> IfBuilt(const VectorOps* (*ops)()) {
  if (ops != nullptr) return ops();
  return Fail(Kind::kUnsupported,
              "this build has vector code for other instructions only; build "
              "it without --define=mgpu_simd");
}

}  // namespace

Result<const VectorOps*> FindVectorOps(Simd choice) {
  const auto wants = [choice](Simd level) {
    return choice == level || choice == Simd::kAuto;
  };
#ifdef __x86_64__
  __builtin_cpu_init();
  // Every processor that has these has F16C and LZCNT too.
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  if (avx512 && wants(Simd::kAvx512)) return IfBuilt(Avx512Ops);
  if (avx2 && wants(Simd::kAvx2)) return IfBuilt(Avx2Ops);
#endif
  if (wants(Simd::kPortable)) return IfBuilt(PortableOps);
  return Fail(
      Kind::kUnsupported,
      "this processor lacks the {} instructions that MGPU_SIMD asks for",
      choice == Simd::kAvx512 ? "AVX-512" : "AVX2");
}

}  // namespace mgpu::sim
