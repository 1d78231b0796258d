#include "sim/ptx/lower/kernel_builder.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/lower/special_registers.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Variables are kept this far apart, so that an index past the end of one does
// not land in the next. It is also the alignment that swizzled tiles need.
constexpr uint64_t kGap = 1024;
// Matrix descriptors reach only 256 KiB of shared memory. So once gaps have
// taken this much, they shrink.
constexpr uint64_t kSharedGapBudget = 20 << 10;
constexpr uint64_t kSmallGap = 16;
// Without a target such as sm_90a, more than this must be dynamic.
constexpr uint64_t kMaxPortableStaticSharedBytes = 48 << 10;

uint64_t PlaceAfter(uint64_t end, uint64_t gap, uint64_t alignment) {
  return AlignUp(end + gap, std::max(gap, alignment));
}

}  // namespace

KernelBuilder::KernelBuilder(const Module& module, uint32_t kernel,
                             const Chip& chip, const VectorOps& vectors,
                             std::span<const Family> families,
                             std::span<const Region> constants)
    : module_(module),
      kernel_(kernel),
      families_(families),
      constants_(constants),
      code_(std::make_unique<Code>()),
      info_(std::make_shared<KernelInfo>()) {
  code_->chip = &chip;
  code_->load_builtin = LoadSpecial;
  code_->vectors = &vectors;
  code_->info = info_;
  const Function& function = module.functions[kernel];
  info_->name = function.name;
  code_->argument_bytes = function.formal_bytes;
  for (const uint32_t index : function.parameters) {
    const Variable& parameter = module.variables[index];
    code_->parameters.push_back({parameter.offset, parameter.size});
  }
}

AccessSite* KernelBuilder::AddSite(AccessSite site, const SourceSite* source) {
  site.id = static_cast<uint32_t>(info_->sites.size());
  info_->sites.push_back(source != nullptr ? source->Locate()
                                           : KernelLocation());
  if (site.completion != Completion::kNone) {
    info_->asynchronous_sites[site.id] = site;
  }
  return Keep(site);
}

uint64_t KernelBuilder::SharedAddress(uint32_t index) {
  const auto [known, is_new] = shared_addresses_.try_emplace(index);
  if (!is_new) return known->second;
  const Variable& variable = module().variables[index];
  const bool roomy =
      shared_end_ - code_->static_shared_bytes < kSharedGapBudget;
  const uint64_t address =
      PlaceAfter(shared_end_, roomy ? kGap : kSmallGap, variable.alignment);
  shared_end_ = address + variable.size;
  code_->static_shared_bytes += variable.size;
  code_->shared.push_back({variable.name, index, address, variable.size});
  info_->shared_variables.push_back({std::string(variable.name),
                                     static_cast<uint32_t>(address),
                                     static_cast<uint32_t>(variable.size)});
  const uint64_t limit = module().target.ends_with('a')
                             ? code_->chip->max_shared_bytes
                             : kMaxPortableStaticSharedBytes;
  if (code_->static_shared_bytes > limit) {
    Fail(mgpu::Fail(
             Kind::kInvalidArgument,
             "kernel {} declares {} bytes of shared memory, and the limit "
             "for {} is {}",
             QuotedSymbol(info_->name), code_->static_shared_bytes,
             module().target, limit)
             .WithAdvice("Use dynamic shared memory for more.")
             .value());
  } else if (shared_end_ > kSharedOffsetMask / 2) {
    Fail({Kind::kInvalidArgument,
          Format("in kernel {}, alignment takes shared variable {} past the "
                 "limit of {} addresses",
                 QuotedSymbol(info_->name), Quote(variable.name),
                 kSharedOffsetMask / 2 + 1)});
  }
  return known->second = address;
}

uint64_t KernelBuilder::ReservedSharedAddress() {
  // In the gap before the first variable. It counts against no limit.
  constexpr uint32_t kAddress = 256;
  constexpr uint32_t kBytes = 288;
  constexpr std::string_view kName = "%reserved_smem_offset_1";
  if (shared_addresses_.try_emplace(kNone, kAddress).second) {
    code_->shared.insert(code_->shared.begin(),
                         {kName, kNone, kAddress, kBytes});
    info_->shared_variables.insert(info_->shared_variables.begin(),
                                   {std::string(kName), kAddress, kBytes});
  }
  return kAddress;
}

uint64_t KernelBuilder::ConstantAddress(uint32_t variable) const {
  return std::ranges::lower_bound(constants_, variable, {}, &Region::variable)
      ->address;
}

uint64_t KernelBuilder::AddLocal(uint32_t index, uint64_t storage) {
  const Variable& variable = module().variables[index];
  const uint64_t address = PlaceAfter(local_end_, kGap, variable.alignment);
  local_end_ = address + variable.size;
  code_->local.push_back(
      {variable.name, index, address, variable.size, storage});
  code_->frame_bytes =
      std::max(code_->frame_bytes, AlignUp(storage + variable.size, kSmallGap));
  if (code_->frame_bytes > code_->chip->max_local_bytes ||
      local_end_ > kStackAddress / 2) {
    Fail(
        {Kind::kInvalidArgument,
         Format("kernel {} needs more than the {} bytes of local memory that a "
                "thread may have",
                QuotedSymbol(info_->name), code_->chip->max_local_bytes)});
  }
  return address;
}

void KernelBuilder::Fail(Error error) {
  if (!failed()) error_ = std::move(error);
}

Result<std::unique_ptr<Code>> KernelBuilder::Finish() {
  if (failed()) return Failure(*error_);
  info_->dynamic_shared_address = PlaceAfter(shared_end_, kGap, kGap);
  return std::move(code_);
}

std::vector<Region> LayOutConstants(const Module& module) {
  std::vector<Region> regions;
  uint64_t end = 0;
  for (uint32_t i = 0; i < module.variables.size(); ++i) {
    const Variable& variable = module.variables[i];
    if (variable.space != Space::kConst) continue;
    const uint64_t address = PlaceAfter(end, kGap / 4, variable.alignment);
    regions.push_back({variable.name, i, address, variable.size});
    end = address + variable.size;
  }
  return regions;
}

}  // namespace mgpu::sim::ptx
