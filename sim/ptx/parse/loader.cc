#include "sim/ptx/parse/loader.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/image/fatbin.h"
#include "runtime/image/image.h"
#include "runtime/result.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/module_parser.h"

namespace mgpu::sim::ptx {
namespace {

using Loaded = Result<std::shared_ptr<const Module>>;

constexpr std::string_view kEmitPtx =
    "Lower with cubin-format=isa (gpu-lower-to-nvvm-pipeline) or format=isa "
    "(gpu-module-to-binary); with nvcc, add -gencode "
    "arch=compute_90,code=compute_90.";
constexpr std::string_view kLowerForNvvm =
    "Lower the same program for NVVM, with gpu-lower-to-nvvm-pipeline and "
    "cubin-format=isa. MGPU_PROFILE=hip keeps HIP's ordering rules.";

// The driver's choice: the newest PTX that the device can run. Failing that,
// the oldest, whose kernels may well need nothing newer.
auto Preference(const FatbinEntry& entry, uint32_t chip) {
  const bool runnable =
      entry.architecture_specific ? entry.sm == chip : entry.sm <= chip;
  const int64_t sm = entry.sm;
  return std::tuple(runnable, runnable ? sm : -sm, entry.architecture_specific);
}

Loaded LoadFatbin(std::string_view fatbin, size_t size_hint, uint32_t sm) {
  MGPU_ASSIGN_OR_RETURN(const std::vector<FatbinEntry> entries,
                        ListFatbinEntries(fatbin));
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    if (entry.content == FatbinEntry::Content::kPtx &&
        (best == nullptr || Preference(*best, sm) < Preference(entry, sm))) {
      best = &entry;
    }
  }
  if (entries.empty()) {
    return Fail(Kind::kInvalidArgument, "the fatbin has no entries");
  }
  if (best == nullptr) {
    return Fail(Kind::kUnsupported,
                "the simulator runs PTX, and the fatbin holds none: only {} "
                "for sm_{}",
                entries[0].content == FatbinEntry::Content::kCubin
                    ? "a cubin"
                    : "other code",
                entries[0].sm)
        .WithAdvice(kEmitPtx);
  }
  MGPU_ASSIGN_OR_RETURN(std::string text, Extract(*best));
  // Plain text that was cut short may still parse, with whatever follows it.
  // Whole text ends in one to eight NULs.
  const size_t padding = best->stored.size() - text.size();
  if (best->compression == FatbinEntry::Compression::kNone &&
      (padding == 0 || padding > 8) && size_hint != 0 &&
      fatbin.substr(0, size_hint).end() < best->stored.end()) {
    return Fail(Kind::kInvalidArgument, "its PTX does not end as it should");
  }
  return ParseOwnedText(std::move(text));
}

Loaded Load(const Image& image, size_t size_hint, uint32_t sm) {
  using enum ImageFormat;
  if (image.format == kPtx) return ParseModule(image.bytes);
  if (image.format == kFatbin) return LoadFatbin(image.bytes, size_hint, sm);
  const bool for_amd =
      image.format == kAmdCodeObject || image.format == kOffloadBundle;
  return Fail(Kind::kUnsupported,
              "the simulator runs PTX, and the module is {}",
              Describe(image.format))
      .WithAdvice(for_amd ? kLowerForNvvm : kEmitPtx);
}

// A module within every limit can still be more than a capped process has.
template <typename Action>
Loaded CatchExhaustion(const Action& action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    return Fail(Kind::kOutOfMemory,
                "the host has too little memory to load the module");
  }
}

}  // namespace

Loaded LoadModule(const void* image, size_t size_hint, uint32_t sm) {
  MGPU_ASSIGN_OR_RETURN(const Image found, InspectImage(image, size_hint));
  Loaded module = CatchExhaustion([&] { return Load(found, size_hint, sm); });
  if (module || module.error().kind != Kind::kInvalidArgument) return module;
  return Failure(BlameTruncation(found, size_hint, std::move(module).error()));
}

Loaded ParseModule(std::string_view text) {
  if (text.size() > kMaxPtxBytes) {
    return Fail(Kind::kInvalidArgument,
                "the PTX has {} bytes, and the limit is {}", text.size(),
                kMaxPtxBytes);
  }
  return CatchExhaustion([&] { return ParseOwnedText(std::string(text)); });
}

}  // namespace mgpu::sim::ptx
