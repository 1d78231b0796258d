#include "sim/check/kernel/uses/racing_loads.h"

#include <algorithm>
#include <utility>

#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {
namespace {

// Past these, what a block has loaded counts as used once the block has ended.
constexpr uint64_t kMostBlocks = 1 << 22;
constexpr size_t kMostOutcomes = 1 << 14;
constexpr size_t kMostBytes = size_t{16} << 20;

constexpr size_t kMostFirstReads = 16;

}  // namespace

RacingLoads::RacingLoads(const LaunchInfo& launch, BugList& bugs)
    : launch_(launch),
      graph_(*launch.kernel->uses),
      bugs_(bugs),
      outcome_of_(std::min(launch.grid.Volume(), kMostBlocks)),
      outcomes_(kAllUsed + 1) {}

void RacingLoads::Sift(const Buffer* buffer, std::vector<Conflict>& conflicts) {
  const auto has_load = [&](const Conflict& conflict) {
    return LoadOf(conflict) != nullptr;
  };
  if (std::ranges::none_of(conflicts, has_load)) return;
  const std::lock_guard lock(mutex_);
  any_conflict_ = true;
  for (const Conflict& conflict : conflicts) {
    if (const Conflict::Party* load = LoadOf(conflict)) {
      racing_sites_.insert(load->event.site());
    }
  }
  OutcomeId known = kRunning;
  const std::vector<LaneMask>* users = nullptr;
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    const Conflict::Party* load = LoadOf(conflict);
    if (load == nullptr) return false;
    const uint32_t block = load->event.block;
    const bool is_own = block == conflict.later.event.block;
    OutcomeId outcome = is_own ? kRunning : kAllUsed;
    if (block < outcome_of_.size()) outcome = outcome_of_[block];
    if (outcome == kAllUsed) return false;
    if (outcome == kRunning) {
      // Such a load is after the latest barrier, or it would be no conflict.
      const bool is_recent = is_own && !graph_.transient_gates.empty();
      Hold((is_recent ? recent_ : waiting_)[block], buffer, conflict);
      return true;
    }
    if (std::exchange(known, outcome) != outcome) {
      users = &users_.Of(*outcomes_[outcome], *this);
    }
    return !IsUsed(buffer, conflict, *users);
  });
}

void RacingLoads::MeetEndedBlocks(const Access& store,
                                  const RacingWrites& writes,
                                  const ThreadOrder& order,
                                  std::vector<Conflict>& conflicts) {
  const std::lock_guard lock(mutex_);
  for (const FirstReads& reads : first_reads_) {
    reads.Meet(store, writes, order, conflicts);
  }
}

void RacingLoads::OnBarrier(uint32_t block, const PassedGates& gates) {
  const std::lock_guard lock(mutex_);
  const auto recent = recent_.extract(block);
  if (!recent) return;
  // The other gates may yet be passed.
  const std::vector<LaneMask> passed = gates.Masks();
  std::vector<LaneMask> open(passed.size(), LaneMask::First(kMaxLanes));
  for (uint32_t gate : graph_.transient_gates) open[gate] = passed[gate];
  const std::vector<LaneMask> users =
      graph_.FindUsers(open, racing_sites_, launch_.chip->waves);
  for (const Waiting::Entry& entry : recent.mapped().entries) {
    if (entry.reported || !IsUsed(entry.buffer, entry.conflict, users))
      continue;
    Hold(waiting_[block], entry.buffer, entry.conflict);
  }
  if (waiting_.contains(block)) ReportUsed(waiting_[block], gates);
}

void RacingLoads::OnPause(uint32_t block, const PassedGates& gates) {
  if (!any_conflict_) return;
  const std::lock_guard lock(mutex_);
  if (waiting_.contains(block)) ReportUsed(waiting_[block], gates);
  if (recent_.contains(block)) ReportUsed(recent_[block], gates);
}

RacingLoads::OutcomeId RacingLoads::Keep(const PassedGates& gates,
                                         const FirstReads& reads) {
  if (full_.load(std::memory_order_relaxed)) return kAllUsed;
  const std::lock_guard lock(mutex_);
  const auto [kept, is_new] = ids_.try_emplace(gates, outcomes_.size());
  if (!is_new) return kept->second;
  outcomes_.push_back(&kept->first);
  kept_bytes_ += gates.bytes();
  if (first_reads_.size() < kMostFirstReads && outcome_of_.size() > 1) {
    first_reads_.push_back(reads);
  }
  full_ = outcomes_.size() >= kMostOutcomes || kept_bytes_ >= kMostBytes;
  return kept->second;
}

void RacingLoads::OnEnd(uint32_t block, const PassedGates& gates,
                        OutcomeId outcome) {
  if (block < outcome_of_.size()) outcome_of_[block] = outcome;
  if (!any_conflict_) return;
  const std::lock_guard lock(mutex_);
  if (auto waiting = waiting_.extract(block))
    ReportUsed(waiting.mapped(), gates);
}

const std::vector<LaneMask>& RacingLoads::Users::Of(const PassedGates& gates,
                                                    const RacingLoads& loads) {
  if (racing_sites_ != loads.racing_sites_.size() || gates_ != gates) {
    racing_sites_ = loads.racing_sites_.size();
    gates_ = gates;
    users_ = loads.graph_.FindUsers(gates.Masks(), loads.racing_sites_,
                                    loads.launch_.chip->waves);
  }
  return users_;
}

const Conflict::Party* RacingLoads::LoadOf(const Conflict& conflict) const {
  if (MayDiscard(conflict.later.event)) return &conflict.later;
  return MayDiscard(conflict.earlier.event) ? &conflict.earlier : nullptr;
}

uint32_t RacingLoads::ElementsOf(const Buffer* buffer,
                                 const Conflict& conflict) const {
  const UseGraph::Load& load = graph_.loads[LoadOf(conflict)->event.site()];
  if (load.elements.size() == 1) return 1;
  // A vector's address is a multiple of its size.
  const uint64_t start =
      (buffer != nullptr ? buffer->address() : 0) + conflict.line * kLineBytes;
  uint32_t elements = 0;
  for (uint32_t byte : SetBits(conflict.mask)) {
    elements |=
        1U << (start + byte) / load.element_bytes % load.elements.size();
  }
  return elements;
}

bool RacingLoads::IsUsed(const Buffer* buffer, const Conflict& conflict,
                         const std::vector<LaneMask>& users) const {
  const auto& [event, thread] = *LoadOf(conflict);
  const UseGraph::Load& load = graph_.loads[event.site()];
  bool used = false;
  for (uint32_t element : SetBits(ElementsOf(buffer, conflict))) {
    used |= users[load.elements[element]].Has(thread);
  }
  return used;
}

void RacingLoads::Hold(Waiting& waiting, const Buffer* buffer,
                       const Conflict& conflict) {
  const uint32_t thread = LoadOf(conflict)->thread;
  const auto [place, is_new] = waiting.index.try_emplace(
      {buffer, conflict.earlier.event.site(), conflict.later.event.site(),
       thread, ElementsOf(buffer, conflict), conflict.diagnosis.warning},
      waiting.entries.size());
  if (is_new) {
    waiting.entries.push_back({buffer, conflict});
    return;
  }
  Waiting::Entry& entry = waiting.entries[place->second];
  if (std::exchange(entry.reported, false)) entry.conflict.occurrences = 0;
  entry.conflict.occurrences += conflict.occurrences;
}

void RacingLoads::ReportUsed(Waiting& waiting, const PassedGates& gates) {
  const std::vector<LaneMask>& users = users_.Of(gates, *this);
  const Buffer* buffer = nullptr;
  std::vector<Conflict> races;
  const auto report = [&] {
    if (!races.empty()) bugs_.AddRaces(buffer, races);
    races.clear();
  };
  for (Waiting::Entry& entry : waiting.entries) {
    if (entry.reported || !IsUsed(entry.buffer, entry.conflict, users))
      continue;
    if (entry.buffer != buffer) report();
    buffer = entry.buffer;
    races.push_back(entry.conflict);
    entry.reported = true;
  }
  report();
}

}  // namespace mgpu::sim::kernel
