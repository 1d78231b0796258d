#include "sim/machine/grid.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
#include "sim/memory/memory.h"
#include "sim/numeric/host_state.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim {
namespace {

// All in ops, of which one takes a few nanoseconds.
constexpr int64_t kQuantum = 1 << 19;
constexpr int64_t kSlice = 1 << 12;  // How often a worker looks up.
constexpr int64_t kPollingQuantum = 1 << 12;

constexpr uint64_t kMaxBatch = 128;
// Checked blocks run singly, and turning checks on should not cost more than
// six times. So small blocks, which would gain the most, go only in pairs.
constexpr uint64_t kSmallBlockThreads = 128;
constexpr uint64_t kMaxBundle = 4;
constexpr uint64_t kMaxBundledSharedBytes = 16 << 10;  // Of each block.
// So few that wait, for each worker, may be waiting only because of helpers.
constexpr size_t kFewWaiting = 4;
constexpr uint32_t kProbeTurns = 8;
constexpr int kMaxProbeDoublings = 8;
constexpr uint64_t kWorkspaceBytes = 64;
constexpr size_t kMostPlacesDescribed = 8;

bool IsStrongAccess(const Op& op) {
  return op.dataflow >= Dataflow::kLoads && op.dataflow <= Dataflow::kUpdates &&
         op.payload_as<LoadOrStore>().request.site->strong;
}

}  // namespace

uint64_t ResidentClusters(const LaunchContext& launch) {
  const Chip& chip = *launch.info.chip;
  const uint64_t waves = chip.waves.Count(launch.info.block.Volume());
  const uint64_t shared_bytes = std::max<uint64_t>(
      1, launch.code->static_shared_bytes + launch.dynamic_shared_bytes +
             chip.reserved_shared_bytes);
  return std::min({uint64_t{chip.blocks_per_multiprocessor},
                   chip.waves_per_multiprocessor / waves,
                   chip.shared_bytes_per_multiprocessor / shared_bytes}) *
         chip.multiprocessors / launch.info.cluster.Volume();
}

Grid::Grid(MachineState& machine, LaunchContext context,
           std::vector<std::byte> arguments, bool cooperative)
    : machine_(machine),

      arguments_(std::move(arguments)),
      context_(std::move(context)),
      cooperative_(cooperative),
      clusters_(context_.info.grid.Volume() / context_.info.cluster.Volume()),
      max_resident_(ResidentClusters(context_)) {
  context_.info.workers =
      std::min<uint64_t>(machine.pool.workers(), clusters_) > 1
          ? machine.pool.workers()
          : 1;
  context_.arguments = arguments_;
  context_.device = &machine.device;
  context_.log = &log_;
}

Grid::~Grid() { Release(); }

void Grid::Release() {
  for (Clusters* list : {&paused_, &spinning_}) {
    for (const auto& cluster : *list) cluster->End();
    list->clear();
  }
  if (workspace_ != nullptr) {
    context_.memory->memory().Free(*std::exchange(workspace_, nullptr),
                                   context_.call);
  }
}

void Grid::Start(const MemoryView& view, LaunchObserver* observer,
                 std::optional<uint64_t> seed) {
  context_.memory = &view;
  context_.number = ++machine_.launches;
  observer_ = observer;
  seed_ = seed;
  if (observer != nullptr) observer->OnLaunch(context_.info);
  if (!cooperative_) return;
  const Result<Buffer*> workspace = view.memory().Allocate(
      {BufferKind::kModuleData, kWorkspaceBytes, context_.module->device,
       context_.call, "grid barrier"});
  if (!workspace) {
    return Fault(workspace.error().ToFinding());
  }
  workspace_ = *workspace;
  context_.grid_workspace = workspace_->address();
}

void Grid::Fault(Finding finding) {
  over_ = true;
  const std::lock_guard lock(mutex_);
  if (std::exchange(faulted_, true)) return;
  finding_ = std::move(finding);
  if (!finding_.notes.empty()) return;
  finding_.kernels = {context_.info.kernel->name};
  finding_.notes = {{.text = "needed by <kernel>",
                     .call = context_.call,
                     .actor = {.kernel = finding_.kernels[0]}}};
}

Launch::State Grid::Run() {
  const numeric::HostStateGuard guard;
  progressed_ = ended_blocks_ = false;
  if (std::exchange(found_stuck_, false)) {
    if (const std::optional<State> state = ProveStuck()) return *state;
  }
  if (!faulted_) {
    Worker caller{true, std::move(machine_.spares[0])};
    RunRounds(caller);
    machine_.spares[0] = std::move(caller.spare);
  }

  if (faulted_ ||
      (claimed_ == clusters_ && returned_.empty() && waiting_ == 0)) {
    Release();
    return faulted_ ? State::kFaulted : State::kFinished;
  }
  if (!paused_.empty() || CanStartMore()) return State::kRunnable;
  if (const std::optional<State> state = ProveStuck()) return *state;
  return progressed_ ? State::kRunnable : State::kPolling;
}

std::vector<Note> Grid::DescribeThreads() const {
  std::vector<std::pair<Cluster::Position, uint64_t>> places;
  for (const Clusters* list : {&paused_, &spinning_}) {
    for (const auto& cluster : *list) {
      for (const Cluster::Position& at : cluster->Positions()) {
        const auto same = std::ranges::find_if(places, [&](const auto& place) {
          return place.first.op == at.op && place.first.activity == at.activity;
        });
        if (same != places.end()) {
          same->second += at.lanes.Count();
        } else if (places.size() < kMostPlacesDescribed) {
          places.emplace_back(at, at.lanes.Count());
        }
      }
    }
  }
  std::vector<Note> notes;
  notes.reserve(places.size());
  for (const auto& [at, count] : places) {
    notes.push_back(
        {.text =
             Format("<thread> {} {}",
                    count == 1 ? "is" : Format("and {} more are", count - 1),
                    at.activity),
         .in_kernel = at.op->Locate(),
         .actor = at.block->Identify(at.lanes.Lowest())});
  }
  return notes;
}

bool Grid::CanStartMore() const {
  return !returned_.empty() ||
         (claimed_ < clusters_ && waiting_ < max_resident_);
}

std::optional<Launch::State> Grid::ProveStuck() {
  // Now and then it looks for long cycles too.
  const uint32_t turns =
      kProbeTurns << std::min(std::countr_zero(++probes_), kMaxProbeDoublings);
  bool on_host = false;
  for (const auto& cluster : spinning_) {
    const uint64_t progress = cluster->progress();
    cluster->Resume(0);
    const Cluster::Verdict verdict = cluster->Probe(turns);
    cluster->Pause();
    progressed_ |= cluster->progress() != progress;
    if (verdict == Cluster::Verdict::kMayGoOn) return std::nullopt;
    on_host |= verdict == Cluster::Verdict::kStuckOnHost;
  }
  found_stuck_ = true;
  // Another launch may be waiting for what this quantum wrote.
  if (progressed_) return State::kPolling;
  if (on_host) return State::kParkedOnHost;
  finding_ = {
      .kind = Kind::kDeadlock,
      .subject = "in a loop that waits for memory which nothing will write",
      .notes = {spinning_.front()->DescribeSpin()},
      .advice = spinning_.front()->ExplainSpin(),
      .kernels = {context_.info.kernel->name}};
  if (!spinning_.front()->SpinPolls()) {
    finding_.subject = "in a loop that never ends";
    finding_.advice =
        "Each turn leaves the thread as it was. Check the loop's bound and its "
        "step, which may be 0. A flag must be read atomically or as volatile.";
  } else if (claimed_ < clusters_) {
    if (!finding_.advice.empty()) finding_.advice += ' ';
    finding_.advice += Format(
        "A GPU holds at most {} of this kernel's blocks at once, so none may "
        "wait for one that comes later than those.",
        max_resident_ * context_.info.cluster.Volume());
  }
  return State::kParkedOnDevice;
}

uint32_t Grid::BlocksPerBundle() const {
  const LaunchInfo& info = context_.info;
  // Observers and schedules deal with single blocks.
  if (!context_.code->may_bundle || observer_ != nullptr ||
      log_.sink != nullptr || seed_ || info.cluster.Volume() != 1 ||
      info.block.z != 1) {
    return 1;
  }
  const uint64_t shared_bytes =
      context_.code->static_shared_bytes + context_.dynamic_shared_bytes;
  // Each chunk must lie in one block, to have one shared memory.
  if ((shared_bytes != 0 || !context_.code->shared.empty()) &&
      (info.block.x % kChunkLanes != 0 ||
       shared_bytes > kMaxBundledSharedBytes)) {
    return 1;
  }
  const uint64_t threads = info.block.Volume();
  return std::min<uint64_t>({kMaxLanes / threads, info.grid.x,
                             threads < kSmallBlockThreads ? 2 : kMaxBundle});
}

void Grid::RunRounds(Worker& caller) {
  if (context_.info.workers == 1) {
    RunRound(caller, kQuantum);
    return;
  }
  // Most launches end in this round. It also warms the caches.
  if (!RunRound(caller, HelpPolicy::kSampleOps)) return;
  bundled_ = BlocksPerBundle();
  HelpPolicy& policy = machine_.policies[context_.code];
  const bool interfere =
      std::ranges::any_of(context_.code->ops, IsStrongAccess);
  int64_t time = ThreadNanoseconds();
  const auto lap = [&time] {
    const int64_t start = std::exchange(time, ThreadNanoseconds());
    return time - start;
  };
  for (bool more = true; more && caller.spent < kQuantum;) {
    more = RunRound(caller, policy.AloneOps());
    policy.NoteAlone({lap(), caller.useful});
    if (!more || caller.spent >= kQuantum) break;
    // The caller takes one of the clusters that are left.
    const uint64_t others = std::max<uint64_t>(clusters_ - finished_, 1) - 1;
    const uint32_t helpers =
        policy.Helpers(static_cast<double>(useful_) / (finished_ + 1) * others,
                       std::min<uint64_t>(others, context_.info.workers - 1));
    if (helpers == 0) continue;
    const int64_t before = useful_;
    more = RunRound(caller, policy.HelpedOps(helpers), helpers);
    const int64_t helper_time = machine_.pool.Dismiss();
    policy.NoteHelped(helpers, {lap(), caller.useful},
                      {helper_time, useful_ - before - caller.useful},
                      interfere);
    more &= !faulted_;
  }
}

// Helpers that it recruits must then be dismissed.
bool Grid::RunRound(Worker& caller, int64_t ops, uint32_t helpers) {
  round_ops_ = std::min(ops, kQuantum - caller.spent);
  context_.helped = helpers != 0;
  // A worker that is ahead of the others must not pile up clusters.
  most_waiting_ = context_.helped ? waiting_ + helpers + 1 : SIZE_MAX;
  over_.store(false, std::memory_order_relaxed);
  if (context_.helped) machine_.pool.Recruit(*this, helpers);
  const bool more = RunClusters(caller);
  over_.store(true, std::memory_order_relaxed);
  return more;
}

void Grid::Work(uint32_t thread) {
  const numeric::HostStateGuard guard;
  Worker helper{false, std::move(machine_.spares[thread])};
  if (RunClusters(helper)) over_ = true;
  machine_.spares[thread] = std::move(helper.spare);
}

uint32_t Grid::NumberOf(Worker& worker) {
  if (worker.number) return *worker.number;
  const std::lock_guard lock(mutex_);
  if (free_numbers_.empty()) return worker.number.emplace(numbers_++);
  worker.number = free_numbers_.back();
  free_numbers_.pop_back();
  return *worker.number;
}

bool Grid::RunClusters(Worker& worker) {
  worker.limit = worker.spent + round_ops_;
  worker.useful = 0;
  worker.finished = 0;
  bool more = true;
  while (more && !IsOver(worker)) {
    std::unique_ptr<Cluster> cluster = NextCluster(worker);
    more = cluster != nullptr;
    if (more) RunCluster(std::move(cluster), worker);
  }
  const std::lock_guard lock(mutex_);
  if (!worker.batch.empty()) {
    returned_.push_back(std::exchange(worker.batch, {}));
  }
  useful_ += worker.useful;
  finished_ += worker.finished;
  if (worker.number && finished_ < clusters_) {
    free_numbers_.push_back(*std::exchange(worker.number, {}));
  }
  progressed_ |= worker.progressed;
  ended_blocks_ |= worker.finished != 0;
  return more && !faulted_;
}

bool Grid::IsOver(const Worker& worker) const {
  return worker.spent >= worker.limit || over_.load(std::memory_order_relaxed);
}

std::unique_ptr<Cluster> Grid::NextCluster(Worker& worker) {
  if (waiting_.load(std::memory_order_relaxed) != 0) {
    if (auto cluster = TakeWaiting(paused_, worker)) return cluster;
    // Turns alternate, so that those which wait for a neighbour do not pile up.
    if (worker.retries != 0) {
      --worker.retries;
      if (auto cluster = TakeWaiting(spinning_, worker)) return cluster;
    }
  }
  if (!worker.batch.empty() || Claim(worker.batch)) return StartCluster(worker);
  if (worker.idle_runs >= waiting_ &&
      (!worker.is_caller || worker.spent >= kPollingQuantum)) {
    return nullptr;
  }
  return TakeWaiting(spinning_, worker);
}

std::unique_ptr<Cluster> Grid::TakeWaiting(Clusters& list, Worker& worker) {
  std::unique_lock lock(mutex_);
  if (list.empty()) return nullptr;
  std::unique_ptr<Cluster> cluster = std::move(list.front());
  list.pop_front();
  --waiting_;
  worker.retrying = &list == &spinning_;
  if (!worker.retrying) {
    if (worker.number) free_numbers_.push_back(*worker.number);
    worker.number = cluster->worker();
  }
  lock.unlock();
  cluster->Resume(NumberOf(worker));
  return cluster;
}

// What was once claimed may always start, however many wait: they may be
// waiting for it.
bool Grid::Claim(Batch& batch) {
  const std::lock_guard lock(mutex_);
  if (!CanStartMore()) return false;
  // Clusters that wait for their neighbours must start in order.
  const uint64_t most = waited_ && context_.helped ? 1 : kMaxBatch;
  if (!returned_.empty()) {
    const auto first = std::ranges::min_element(returned_, {}, &Batch::begin);
    batch.begin = first->begin;
    batch.end = first->begin = std::min(first->end, first->begin + most);
    if (first->empty()) returned_.erase(first);
    return true;
  }
  const uint64_t share = (clusters_ - claimed_) / (4 * context_.info.workers);
  batch.begin = claimed_;
  batch.end = claimed_ += std::clamp<uint64_t>(share, 1, most);
  return true;
}

// Shuffles only among as many clusters as a GPU holds at once, since a block
// may count on those before it having started.
uint64_t Grid::Shuffled(uint64_t position) const {
  constexpr uint64_t kPrimes[] = {1'000'003,  2'750'159,  7'368'787,
                                  15'485'863, 32'452'843, 49'979'687,
                                  67'867'967, 86'028'121};
  const uint64_t first = position / max_resident_ * max_resident_;
  const uint64_t count = std::min(max_resident_, clusters_ - first);
  const uint64_t key = Mix(*seed_ ^ Mix(first));
  return first + ((position - first) * kPrimes[key % std::size(kPrimes)] +
                  (key >> 32)) %
                     count;
}

std::unique_ptr<Cluster> Grid::StartCluster(Worker& worker) {
  const uint64_t position = worker.batch.begin;
  const uint32_t row = context_.info.grid.x;
  const bool bundles = bundled_ > 1 && !avoids_bundles_ &&
                       position + bundled_ <= worker.batch.end &&
                       position % row + bundled_ <= row;
  const uint32_t bundled = bundles ? bundled_ : 1;
  worker.batch.begin += bundled;
  std::unique_ptr<Cluster> cluster = std::move(worker.spare.For(bundled));
  if (cluster == nullptr) cluster = std::make_unique<Cluster>();
  worker.retries = 1;
  worker.retrying = false;
  worker.idle_runs = 0;
  if (cluster->Start(context_, seed_ ? Shuffled(position) : position, bundled,
                     observer_, NumberOf(worker), seed_)) {
    return cluster;
  }
  Fault(
      {.kind = Kind::kOutOfMemory,
       .subject = "on the host, for the registers and the memory of a block"});
  return nullptr;
}

void Grid::RunCluster(std::unique_ptr<Cluster> cluster, Worker& worker) {
  using enum Cluster::State;
  const uint64_t progress = cluster->progress();
  const int64_t repeated = cluster->repeated_ops();
  const int64_t spent = worker.spent;
  Cluster::State state;
  do {
    int64_t budget = kSlice;
    state = cluster->Run(budget);
    worker.spent += kSlice - budget;
  } while (state == kOutOfBudget && !IsOver(worker));
  if (cluster->bundled() > 1 && cluster->is_old()) avoids_bundles_ = true;
  // Only workers that run at once leave two threads in the middle of attempts.
  if ((state == kOutOfBudget || state == kSpinning) &&
      context_.info.workers > 1 && cluster->progress() != progress) {
    state = cluster->BackOff(state);
  }
  const bool progressed = state == kFinished || cluster->progress() != progress;
  worker.progressed |= progressed;
  worker.idle_runs = progressed ? 0 : worker.idle_runs + 1;
  // What seems to wait may not, so it keeps a little weight.
  int64_t useful =
      worker.spent - spent - (cluster->repeated_ops() - repeated) * 15 / 16;
  // Each run is charged for the whole code, which must not flatter helpers.
  if (worker.retrying && context_.helped)
    useful -= std::ssize(context_.code->ops);
  worker.useful += std::max<int64_t>(useful, 0);

  if (state == kFinished) {
    cluster->End();
    const uint32_t bundled = cluster->bundled();
    worker.spare.For(bundled) = std::move(cluster);
    worker.finished += bundled;
  } else if (state == kFaulted) {
    Fault(cluster->TakeFault());
    cluster->End();
  } else {
    cluster->Pause();
    const std::lock_guard lock(mutex_);
    (state == kSpinning ? spinning_ : paused_).push_back(std::move(cluster));
    if (state != kSpinning) worker.number.reset();
    waited_ |= state == kSpinning;
    if (++waiting_ > most_waiting_) over_ = true;
  }
  // A queue that helpers have caused is emptied before it can grow: all in it
  // get a turn when one joins it, and when one leaves it.
  if (state == (worker.retrying ? kFinished : kSpinning) &&
      context_.info.workers > 1 &&
      waiting_ <= kFewWaiting * context_.info.workers) {
    worker.retries = waiting_;
  }
}

}  // namespace mgpu::sim
