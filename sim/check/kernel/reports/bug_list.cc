#include "sim/check/kernel/reports/bug_list.h"

#include <algorithm>
#include <vector>

#include "sim/check/kernel/reports/async_wording.h"
#include "sim/check/kernel/reports/wording.h"

namespace mgpu::sim::kernel {

void BugList::AddRaces(const Buffer* buffer, std::span<const Conflict> races) {
  const std::lock_guard lock(mutex_);
  std::vector<Finding*> fresh;
  for (const Conflict& race : races) {
    Key key = KeyOf(buffer, FirstRangeOf(race.line, race.mask).begin,
                    race.earlier.event, race.later.event);
    key.warning = race.diagnosis.warning;
    const auto [bug, is_new] = races_.try_emplace(key);
    if (is_new) {
      bug->second = DescribeRace(launch_, call_, buffer, race);
      bug->second.count = std::max<uint64_t>(race.occurrences, 1);
      fresh.push_back(&bug->second);
    } else {
      bug->second.count += race.occurrences;
    }
  }
  for (Finding* finding : fresh) Report(*finding);
}

template <typename Describe>
void BugList::AddHazard(Hazard hazard, const Key& key, Describe describe) {
  const std::lock_guard lock(mutex_);
  const auto [bug, is_new] = hazards_.try_emplace({hazard, key});
  if (is_new) {
    bug->second = describe();
    Report(bug->second);
  } else {
    ++bug->second.count;
  }
}

void BugList::AddMissingProxyFence(const Buffer* buffer,
                                   const Conflict& conflict) {
  const AccessRecord& generic = conflict.earlier.event;
  AddHazard(
      Writes(generic.mode()) ? Hazard::kUnfencedWrite : Hazard::kUnfencedRead,
      KeyOf(buffer, FirstRangeOf(conflict.line, conflict.mask).begin, generic,
            conflict.later.event),
      [&] {
        return DescribeMissingProxyFence(launch_, call_, buffer, conflict);
      });
}

void BugList::AddEarlyExit(uint32_t block, const AsyncAccess& visit) {
  AddHazard(Hazard::kEarlyExit,
            KeyOf(nullptr, visit.bytes.begin, visit.event, visit.event),
            [&] { return DescribeEarlyExit(launch_, call_, block, visit); });
}

void BugList::AddAbandonedCopy(uint32_t block, const AsyncAccess& copy) {
  AddHazard(Hazard::kAbandonedCopy,
            KeyOf(nullptr, copy.bytes.begin, copy.event, copy.event),
            [&] { return DescribeAbandonedCopy(launch_, call_, block, copy); });
}

void BugList::AddEarlyBarrierUse(const AsyncAccess& setup,
                                 const Conflict::Party& use, bool in_step) {
  Key key = KeyOf(nullptr, setup.bytes.begin, setup.event, use.event);
  key.warning = in_step;
  AddHazard(Hazard::kEarlyBarrierUse, key, [&] {
    Finding finding = DescribeEarlyBarrierUse(launch_, call_, setup, use);
    if (in_step) finding.severity = Severity::kWarning;
    return finding;
  });
}

void BugList::AddRegisterHazard(uint32_t block, const RegisterHazard& hazard) {
  const std::vector<KernelLocation>& sites = launch_.kernel->sites;
  AddHazard(
      hazard.kind == RegisterHazard::Kind::kNoWait ? Hazard::kProductNotAwaited
                                                   : Hazard::kProductNotFenced,
      {.lines = {sites[hazard.product].line, sites[hazard.use].line}},
      [&] { return DescribeRegisterHazard(launch_, call_, block, hazard); });
}

bool BugList::HasRace(const Buffer* buffer, uint64_t offset) {
  const Memory memory = MemoryOf(buffer, offset);
  const std::lock_guard lock(mutex_);
  const auto next = races_.lower_bound({memory, {}});
  return next != races_.end() && next->first.memory == memory;
}

void BugList::Finish() {
  const std::lock_guard lock(mutex_);
  for (auto& [key, finding] : races_) Report(finding);
  for (auto& [key, finding] : hazards_) Report(finding);
}

BugList::Key BugList::KeyOf(const Buffer* buffer, uint64_t offset,
                            const AccessRecord& a,
                            const AccessRecord& b) const {
  const KernelInfo& kernel = *launch_.kernel;
  return {MemoryOf(buffer, offset), std::minmax(kernel.sites[a.site()].line,
                                                kernel.sites[b.site()].line)};
}

BugList::Memory BugList::MemoryOf(const Buffer* buffer, uint64_t offset) const {
  return buffer != nullptr
             ? Memory{buffer->number(), 0}
             : Memory{0, SharedVariableStart(*launch_.kernel, offset)};
}

void BugList::Report(Finding& finding) {
  if (finding.count == 0) return;
  sink_.Report(finding);
  finding.count = 0;
}

}  // namespace mgpu::sim::kernel
