#include "sim/check/kernel/reports/bug_list.h"

#include <algorithm>
#include <vector>

#include "sim/check/kernel/reports/wording.h"

namespace mgpu::sim::kernel {

void BugList::AddRaces(const Buffer* buffer, std::span<const Conflict> races) {
  const std::lock_guard lock(mutex_);
  std::vector<Finding*> fresh;
  for (const Conflict& race : races) {
    const auto [bug, is_new] = races_.try_emplace(
        KeyOf(buffer, FirstRangeOf(race.line, race.mask).begin,
              race.earlier.event, race.later.event));
    if (is_new) {
      bug->second = DescribeRace(launch_, call_, buffer, race);
      fresh.push_back(&bug->second);
    } else {
      ++bug->second.count;
    }
  }
  for (Finding* finding : fresh) Report(*finding);
}

void BugList::AddUnwrittenRead(const AccessRecord& event,
                               const UnwrittenRead& read) {
  const std::lock_guard lock(mutex_);
  const auto [bug, is_new] = unwritten_reads_.try_emplace(
      KeyOf(nullptr, read.bytes.begin, event, event));
  if (is_new) {
    bug->second = DescribeUnwrittenRead(launch_, call_, event, read);
  } else {
    ++bug->second.count;
  }
}

bool BugList::HasRace(const Buffer& buffer) {
  const std::lock_guard lock(mutex_);
  return HasRace(Memory{buffer.number(), 0});
}

void BugList::Finish() {
  const std::lock_guard lock(mutex_);
  for (auto& [key, finding] : races_) Report(finding);
  for (auto& [key, finding] : unwritten_reads_) {
    if (!HasRace(key.memory)) Report(finding);
  }
}

BugList::Key BugList::KeyOf(const Buffer* buffer, uint64_t offset,
                            const AccessRecord& a,
                            const AccessRecord& b) const {
  const KernelInfo& kernel = *launch_.kernel;
  return {
      buffer != nullptr ? Memory{buffer->number(), 0}
                        : Memory{0, SharedVariableStart(kernel, offset)},
      std::minmax(kernel.sites[a.site()].line, kernel.sites[b.site()].line)};
}

bool BugList::HasRace(const Memory& memory) const {
  const auto next = races_.lower_bound({memory, {}});
  return next != races_.end() && next->first.memory == memory;
}

void BugList::Report(Finding& finding) {
  if (finding.count == 0) return;
  sink_.Report(finding);
  finding.count = 0;
}

}  // namespace mgpu::sim::kernel
