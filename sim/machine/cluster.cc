#include "sim/machine/cluster.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim {
namespace {

// Some loops wait without seeming to: with plain loads, or with stores that
// change nothing. So a cluster is probed at this age and ever more rarely
// after, which also gives each of its threads a turn.
constexpr int64_t kFirstProbeAge = 1 << 20;
constexpr uint32_t kProbeTurns = 8;
// A cluster that runs this long lets another start, in case it waits for it.
constexpr int64_t kMaxProbeInterval = 1 << 25;
constexpr int64_t kProbeBudget = 1 << 16;
constexpr size_t kMaxNotes = 4;

}  // namespace

bool Cluster::Start(const LaunchContext& launch, uint64_t index,
                    uint32_t bundled, LaunchObserver* observer, uint32_t worker,
                    std::optional<uint64_t> seed) {
  const Index3& size = launch.info.cluster;
  const Index3& grid = launch.info.grid;
  const bool is_bound = launch_number_ == launch.number;
  if (!is_bound) {
    blocks_.resize(size.Volume());
    for (auto& block : blocks_) {
      if (block == nullptr) block = std::make_unique<Block>();
      if (!block->Bind(launch, blocks_, bundled)) return false;
    }
    launch_number_ = launch.number;
    block_seed_.reset();
  }
  worker_ = worker;
  age_ = 0;
  next_probe_ = kFirstProbeAge;
  next_ = seed ? Mix(*seed + index) % blocks_.size() : 0;

  const bool alone = blocks_.size() == 1;
  const Index3 clusters =
      alone ? grid : Index3{grid.x / size.x, grid.y / size.y, grid.z / size.z};
  // The next in a row needs no division.
  if (is_bound && index == index_ + bundled &&
      place_.x + bundled < clusters.x) {
    place_.x += bundled;
  } else {
    place_ = clusters.Position(index);
  }
  index_ = index;
  for (uint32_t rank = 0; rank < blocks_.size(); ++rank) {
    const Index3 within = alone ? Index3() : size.Position(rank);
    const Index3 position = {place_.x * size.x + within.x,
                             place_.y * size.y + within.y,
                             place_.z * size.z + within.z};
    const BlockInfo info = {position, grid.Linear(position), index, rank};
    BlockObserver* watcher =
        observer != nullptr ? observer->BeginBlock(info, worker) : nullptr;
    if (seed) {
      block_seed_ = Mix(Mix(*seed) + info.index);
      // All waves in step is an order too, and much the fastest.
      if (*block_seed_ % 4 == 0) block_seed_.reset();
    }
    blocks_[rank]->Start(info, watcher, block_seed_);
  }
  return true;
}

Cluster::State Cluster::Run(int64_t& budget) {
  const int64_t before = budget;
  const State state = RunInTurn(budget);
  age_ += before - budget;
  if (state != State::kOutOfBudget || age_ < next_probe_) return state;
  if (Probe(kProbeTurns) != Verdict::kMayGoOn) return State::kSpinning;
  next_probe_ = age_ + std::min(age_, kMaxProbeInterval);
  return age_ >= kMaxProbeInterval ? State::kSpinning : state;
}

Cluster::State Cluster::BackOff(State state) {
  for (const auto& block : blocks_) {
    // A tracker must see each op once.
    if (block->follows() != 0) continue;
    const LaneMask live = block->flow().live();
    int64_t budget = 0;
    block->flow().set_backing_off(true);
    block->Run(budget);
    block->flow().set_backing_off(false);
    if (block->failed()) return State::kFaulted;
    // Only a run can tell what has become of a cluster whose threads exit.
    if (block->flow().live() != live) state = State::kOutOfBudget;
  }
  return state;
}

Cluster::State Cluster::RunInTurn(int64_t& budget) {
  // Until every block in a row has had a turn that did nothing for the others.
  bool spinning = false;
  bool blocked = false;
  for (size_t quiet = 0; quiet < blocks_.size(); ++quiet) {
    Block& block = *blocks_[next_];
    if (++next_ == blocks_.size()) next_ = 0;
    const uint64_t progress = block.flow().progress();
    const Flow::State state = block.Run(budget);
    if (state == Flow::State::kFaulted) return State::kFaulted;
    if (state == Flow::State::kOutOfBudget) return State::kOutOfBudget;
    if (block.flow().progress() != progress) {
      if (budget < 0 && blocks_.size() > 1) return State::kOutOfBudget;
      quiet = 0;
      spinning = blocked = false;
    }
    spinning |= state == Flow::State::kSpinning;
    blocked |= state == Flow::State::kBlocked;
  }
  if (spinning) return State::kSpinning;
  return blocked ? FailAtBarriers() : State::kFinished;
}

Cluster::State Cluster::FailAtBarriers() {
  Finding finding{
      .kind = Kind::kDeadlock,
      .subject = "at a barrier that cannot fill",
      .advice = Format(
          "Every thread that a barrier or a {} operation names must reach "
          "it, or exit. Check the conditions around it, its thread count "
          "and its mask.",
          blocks_.front()->launch().info.chip->wave_term)};
  for (const auto& block : blocks_) {
    for (const Flow::Group& group : block->flow().blocked()) {
      if (finding.notes.size() == kMaxNotes) break;
      const Op& barrier = group.next[-1];
      finding.notes.push_back(block->Describe(
          barrier, group.lanes.Lowest(),
          Format("{} of {} live threads wait at {}, reached",
                 group.lanes.Count(), block->flow().live().Count(),
                 Printable(barrier.source->text))));
    }
  }
  blocks_.front()->Fail(std::move(finding));
  return State::kFaulted;
}

Cluster::Verdict Cluster::Probe(uint32_t turns) {
  const auto changes = [this] {
    uint64_t sum = progress();
    for (const auto& block : blocks_) sum += block->flow().clock_reads();
    return sum;
  };
  for (const auto& block : blocks_) {
    block->flow().set_probing(true);
    block->memory().ForgetWindows();
  }
  const uint64_t changes_before = changes();
  std::vector<uint64_t> states;
  bool stuck = false;
  while (!stuck && states.size() < turns) {
    bool spins = false;
    bool at_rest = true;
    for (const auto& block : blocks_) {
      int64_t budget = kProbeBudget;
      const Flow::State state = block->Run(budget);
      spins |= state == Flow::State::kSpinning;
      at_rest &=
          state != Flow::State::kOutOfBudget && state != Flow::State::kFaulted;
    }
    if (!spins || !at_rest || changes() != changes_before) break;
    uint64_t hash = 0;
    for (const auto& block : blocks_) hash = Mix(hash + 1) ^ block->HashState();
    stuck = std::ranges::count(states, hash) != 0;
    states.push_back(hash);
  }
  bool on_host = false;
  for (const auto& block : blocks_) {
    block->flow().set_probing(false);
    on_host |= block->memory().saw_host_memory();
  }
  if (!stuck) return Verdict::kMayGoOn;
  return on_host ? Verdict::kStuckOnHost : Verdict::kStuckOnDevice;
}

bool Cluster::is_old() const { return age_ >= kFirstProbeAge; }

Finding Cluster::TakeFault() {
  return *(*std::ranges::find_if(blocks_, &Block::failed))->TakeFault();
}

Note Cluster::DescribeSpin() const {
  Block& block = **std::ranges::find_if(blocks_, [](const auto& block) {
    return !block->flow().set_aside().empty();
  });
  const Flow::Group& group = block.flow().set_aside().back();
  return block.Describe(*group.next, group.lanes.Lowest(), "repeated for ever");
}

bool Cluster::SpinPolls() const {
  return std::ranges::any_of(
      blocks_, [](const auto& block) { return block->flow().probe_polled(); });
}

std::string Cluster::ExplainSpin() const {
  for (const auto& block : blocks_) {
    std::string advice = block->ExplainSpin();
    if (!advice.empty()) return advice;
  }
  return "";
}

std::vector<Cluster::Position> Cluster::Positions() const {
  std::vector<Position> positions;
  for (const auto& block : blocks_) {
    const Flow& flow = block->flow();
    if (flow.paused_at() != nullptr && !flow.active().empty()) {
      positions.push_back(
          {"running", block.get(), flow.paused_at(), flow.active()});
    }
    for (const Flow::Group& group : flow.set_aside()) {
      positions.push_back({"in a loop", block.get(), group.next, group.lanes});
    }
    for (const Flow::Group& group : flow.blocked()) {
      positions.push_back(
          {"waiting at a barrier", block.get(), group.next - 1, group.lanes});
    }
    for (const Flow::Group& group : flow.ready()) {
      positions.push_back(
          {"ready to go on", block.get(), group.next, group.lanes});
    }
  }
  return positions;
}

void Cluster::Pause() {
  for (const auto& block : blocks_) {
    if (block->observer() != nullptr) block->observer()->OnPause();
  }
}

void Cluster::Resume(uint32_t worker) {
  worker_ = worker;
  for (const auto& block : blocks_) {
    if (block->observer() != nullptr) block->observer()->OnResume(worker);
  }
}

void Cluster::End() {
  for (const auto& block : blocks_) {
    if (block->observer() != nullptr) block->observer()->OnEnd();
  }
}

}  // namespace mgpu::sim
