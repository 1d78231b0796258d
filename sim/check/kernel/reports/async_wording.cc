#include "sim/check/kernel/reports/async_wording.h"

#include <string_view>

#include "runtime/kind.h"
#include "sim/check/kernel/reports/wording.h"
#include "sim/check/shadow/line.h"
#include "support/format.h"

namespace mgpu::sim::kernel {

std::optional<std::string> AdviseWait(const LaunchInfo& launch,
                                      const AccessRecord& earlier,
                                      bool in_flight) {
  const auto& sites = launch.kernel->asynchronous_sites;
  const auto site = sites.find(earlier.site());
  if (site == sites.end()) return std::nullopt;
  const Chip& chip = *launch.chip;
  constexpr std::string_view kOthers =
      "A thread that does not wait itself needs a barrier, or a release and an "
      "acquire, after another's wait.";
  const Completion sort = site->second.completion;
  if (sort == Completion::kBarrierPhase) {
    return Format(
        "The asynchronous access may not have ended. Wait on its {}, for the "
        "phase in which it ends, first. If there is such a wait, check its "
        "parity, and that the phase expects all the bytes. {}",
        chip.shared_barrier_term, kOthers);
  }
  const std::string_view wait =
      sort == Completion::kCopyGroup   ? chip.copy_wait_term
      : sort == Completion::kBulkGroup ? chip.bulk_wait_term
                                       : chip.matrix_wait_term;
  if (!in_flight) {
    return Format(
        "The asynchronous access has been waited for, but a wait such as {} "
        "holds back only the thread that runs it. Put a barrier, or a release "
        "and an acquire, between that wait and the second access.",
        wait);
  }
  return Format(
      "The asynchronous access may not have ended. Commit its group, and wait "
      "for it with {}{} first. That wait leaves as many groups pending as its "
      "count says. {}",
      wait,
      sort == Completion::kBulkGroup && Writes(earlier.mode())
          ? ", and for more than its reads,"
          : "",
      kOthers);
}

Finding DescribeMissingProxyFence(const LaunchInfo& launch, const Call& call,
                                  const Buffer* buffer,
                                  const Conflict& conflict) {
  Finding finding = DescribeRace(launch, call, buffer, conflict);
  // Hardware is known only to read stale data.
  finding.severity = Writes(conflict.later.event.mode()) ? Severity::kWarning
                                                         : Severity::kError;
  finding.notes[1] = DescribeAccess(launch, conflict.later, true);
  const AccessSite& site =
      launch.kernel->asynchronous_sites.at(conflict.later.event.site());
  if (site.proxy == Proxy::kTensorMap) {
    finding.advice = Format(
        "A copy may use a cached tensor map. A changed map needs two proxy "
        "fences: one that releases it after the change, and {} before the "
        "copy.",
        launch.chip->tensor_map_fence_term);
    return finding;
  }
  finding.advice = Format(
      "The second access goes through the asynchronous proxy, which barriers "
      "and ordinary fences do not order. Put {} after the first access, ahead "
      "of any barrier between the two.",
      launch.chip->proxy_fence_term);
  return finding;
}

Finding DescribeEarlyExit(const LaunchInfo& launch, const Call& call,
                          uint32_t block, const AsyncAccess& visit) {
  return {
      .kind = Kind::kKernelRace,
      .subject = "on " + DescribeBytes(*launch.kernel, nullptr, visit.bytes),
      .notes = {DescribeAccess(launch, {visit.event, visit.thread},
                               visit.completion != Completion::kNone),
                {.text = "freed by the exit of the block of <thread>",
                 .actor = ThreadActor(launch, block, 0)},
                DescribeLaunch(launch, call)},
      .advice =
          "A block's shared memory is gone once the block exits, and nothing "
          "makes it wait for this access. Put a cluster barrier before the "
          "exit, after the waits for any copies between blocks. For an "
          "arrival, a wait for its phase will do.",
      .kernels = {launch.kernel->name},
  };
}

Finding DescribeAbandonedCopy(const LaunchInfo& launch, const Call& call,
                              uint32_t block, const AsyncAccess& copy) {
  Finding finding = DescribeEarlyExit(launch, call, block, copy);
  finding.severity = Severity::kWarning;
  finding.advice = Format(
      "A block's shared memory is gone once the block exits, and this copy may "
      "still use it. Wait {} {} before the exit.",
      copy.completion == Completion::kBulkGroup ? "with" : "on its",
      copy.completion == Completion::kBulkGroup
          ? launch.chip->bulk_wait_term
          : launch.chip->shared_barrier_term);
  return finding;
}

Finding DescribeEarlyBarrierUse(const LaunchInfo& launch, const Call& call,
                                const AsyncAccess& setup,
                                const Conflict::Party& use) {
  const auto note = [&](std::string_view deed, const Conflict::Party& party) {
    Note described = DescribeAccess(launch, party, false);
    described.text = Format("{} by <thread>", deed);
    return described;
  };
  return {
      .kind = Kind::kKernelRace,
      .subject = "on " + DescribeBytes(*launch.kernel, nullptr, setup.bytes),
      .notes = {note("initialized", {setup.event, setup.thread}),
                note("used", use), DescribeLaunch(launch, call)},
      .advice = Format(
          "Nothing makes the second thread wait until the {} is initialized. "
          "Put {} between the two.",
          launch.chip->shared_barrier_term,
          setup.event.block == use.event.block
              ? "a barrier (gpu.barrier, __syncthreads)"
              : "a cluster barrier"),
      .kernels = {launch.kernel->name},
  };
}

Finding DescribeRegisterHazard(const LaunchInfo& launch, const Call& call,
                               uint32_t block, const RegisterHazard& hazard) {
  const auto note = [&](std::string_view deed, uint32_t site) {
    return Note{.text = Format("{} <thread>", deed),
                .in_kernel = launch.kernel->sites[site],
                .actor = ThreadActor(launch, block, hazard.lane)};
  };
  const Note product = note("used asynchronously by", hazard.product);
  Finding finding = {.kind = Kind::kKernelRace,
                     .severity = Severity::kWarning,
                     .subject = "on the registers of a matrix product",
                     .notes = {product},
                     .kernels = {launch.kernel->name}};
  if (hazard.kind == RegisterHazard::Kind::kNoWait) {
    finding.notes.push_back(note("used by", hazard.use));
    finding.advice = Format(
        "The product owns its registers until it ends. Commit its group and "
        "wait for it with {} first.",
        launch.chip->matrix_wait_term);
  } else {
    if (hazard.use != hazard.product) {
      finding.notes = {note("used by", hazard.use), product};
    }
    finding.advice = Format(
        "Put {} before the product. The first product needs one, and so does "
        "each whose registers other instructions have used.",
        launch.chip->matrix_fence_term);
  }
  finding.notes.push_back(DescribeLaunch(launch, call));
  return finding;
}

}  // namespace mgpu::sim::kernel
