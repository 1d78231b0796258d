#include "sim/check/kernel/testing/random_trace.h"

#include <algorithm>

namespace mgpu::sim::kernel {
namespace {

using Verdict = NaiveModel::Verdict;

constexpr uint32_t kBlocks = 3;
constexpr uint32_t kMemoryBytes = 8192;
constexpr uint32_t kSites = 40;  // One for each sort of access.

LaunchInfo RandomLaunch(std::mt19937& random, const Chip& chip) {
  constexpr std::array<Index3, 7> kShapes = {{{1, 1, 1},
                                              {5, 1, 1},
                                              {64, 1, 1},
                                              {71, 1, 1},
                                              {8, 8, 1},
                                              {1, 40, 1},
                                              {3, 5, 3}}};
  auto kernel = std::make_shared<KernelInfo>();
  kernel->sites.resize(kSites);
  return {.kernel = kernel,
          .grid = {kBlocks, 1, 1},
          .block = kShapes[random() % kShapes.size()],
          .cluster = {1, 1, 1},
          .shared_end = kMemoryBytes,
          .workers = 2,
          .chip = &chip};
}

}  // namespace

RandomTrace::RandomTrace(uint32_t seed, const Chip& chip, FindingSink& sink)
    : random_(seed),
      launch_(RandomLaunch(random_, chip)),
      threads_(launch_.block.Volume()),
      span_(kMemoryBytes >> Below(8)),
      memory_((1 + kBlocks) * kMemoryBytes),
      buffer_(std::make_shared<Buffer>(
          Buffer::Description{.size = kMemoryBytes}, 1, 0, memory_.data())),
      model_(kBlocks, threads_),
      checker_(sink, {}),
      plain_(seed % 3 == 0) {
  checker_.OnLaunch(launch_);
  for (uint32_t block = 0; block < kBlocks; ++block) {
    observers_.push_back(
        checker_.BeginBlock({{block}, block, block}, block % 2));
  }
}

void RandomTrace::CleanStep() {
  if (Below(5) < 2) {
    Synchronize();
  } else {
    Apply(Propose(), /*keep_one=*/false);
  }
}

Verdict RandomTrace::RacyStep() { return Apply(Propose(), /*keep_one=*/true); }

LaneMask RandomTrace::RandomLanes() {
  LaneMask lanes = LaneMask::OfLane(Below(threads_));
  const uint32_t style = Below(5);
  const uint32_t first = lanes.Lowest();
  const uint32_t count = 1 + Below(threads_);
  for (uint32_t lane = 0; lane < threads_; ++lane) {
    if (style < 2 || (style == 2 && lane - first < count) ||
        (style == 3 && Below(2) == 0)) {
      lanes.Add(lane);
    }
  }
  return lanes;
}

std::vector<uint32_t> RandomTrace::ThreadsOf(uint32_t block,
                                             const LaneMask& lanes) const {
  std::vector<uint32_t> threads;
  lanes.ForEach(
      [&](uint32_t lane) { threads.push_back(block * threads_ + lane); });
  return threads;
}

void RandomTrace::Synchronize() {
  const uint32_t block = Below(kBlocks);
  BlockObserver& observer = *observers_[block];
  const LaneMask lanes = RandomLanes();
  const SyncObject barrier{.id = Below(2)};
  const uint32_t number = 2 * block + barrier.id;
  switch (Below(6)) {
    case 0:
      observer.OnBlockBarrier();
      model_.Meet(ThreadsOf(block, LaneMask::First(threads_)));
      break;
    case 1:
      observer.OnWaveSync(lanes);
      for (uint32_t wave : SetBits(launch_.chip->waves.WavesIn(lanes))) {
        model_.Meet(ThreadsOf(block, lanes & launch_.chip->waves.Mask(wave)));
      }
      break;
    case 2:
      observer.OnArrive(barrier, lanes);
      model_.Arrive(number, ThreadsOf(block, lanes));
      break;
    case 3:
      observer.OnComplete(barrier);
      model_.Complete(number);
      observer.OnWait(barrier, lanes);
      model_.Wait(number, ThreadsOf(block, lanes));
      break;
    default:
      observer.OnFence(lanes, {MemoryScope::kDevice});
      model_.Fence(ThreadsOf(block, lanes));
  }
}

RandomTrace::Proposal RandomTrace::Propose() {
  Proposal proposal{.block = Below(kBlocks), .shared = Below(2) == 0};
  MadeUpAccess& access = proposal.access;
  AccessSite& site = access.site;
  proposal.mode =
      static_cast<Mode>(plain_ || Below(2) == 0 ? Below(2) : Below(5));
  site.strong = IsAtomic(proposal.mode);
  site.kind = IsStore(proposal.mode)  ? AccessKind::kStore
              : Writes(proposal.mode) ? AccessKind::kReadModifyWrite
                                      : AccessKind::kLoad;
  site.result_used = !Writes(proposal.mode) || Below(2) == 0;
  site.release = site.strong && Writes(proposal.mode) && Below(4) == 0;
  site.acquire = site.strong && !IsStore(proposal.mode) && site.result_used;
  site.id = static_cast<uint32_t>(proposal.mode) * 8 + site.result_used * 4 +
            site.release * 2 + Below(2);
  access.size = site.strong ? 4 : 1 << Below(5);
  access.lanes = RandomLanes();
  ChooseOffsets(access);
  if (plain_) Imitate(proposal);
  const bool one_value = Below(3) == 0;
  for (uint32_t lane = 0; lane < threads_; ++lane) {
    access.values.push_back(static_cast<std::byte>(one_value ? 7 : Below(256)));
  }
  return proposal;
}

void RandomTrace::Imitate(Proposal& proposal) {
  MadeUpAccess& access = proposal.access;
  if (recent_.empty() || Below(6) == 0) {
    if (recent_.size() == 3) recent_.pop_back();
    recent_.push_back(proposal);
    return;
  }
  Proposal& model = recent_[Below(recent_.size())];
  MadeUpAccess& earlier = model.access;
  if (Below(2) == 0) {
    const uint64_t step = uint64_t{threads_} * earlier.size;
    if (earlier.affine) earlier.affine->base += step;
    for (uint32_t lane = 0; lane < threads_; ++lane) {
      earlier.offsets[lane] += step;
      if (earlier.offsets[lane] >= kMemoryBytes) {
        earlier.lanes -= LaneMask::OfLane(lane);
      }
    }
    if (Below(3) == 0) model.block = (model.block + 1) % kBlocks;
  }
  if (Below(8) != 0) proposal.block = model.block;
  proposal.shared = model.shared;
  access.size = earlier.size;
  access.affine = earlier.affine;
  access.offsets = earlier.offsets;
  access.lanes = Below(4) == 0 ? earlier.lanes & RandomLanes() : earlier.lanes;
}

void RandomTrace::ChooseOffsets(MadeUpAccess& access) {
  const auto coefficient = [&](uint32_t extent, int64_t natural) -> uint64_t {
    const std::array<int64_t, 8> steps = {natural,  natural, natural, 0,
                                          -natural, 2,       3,       17};
    return extent == 1 ? 0 : steps[Below(steps.size())] * access.size;
  };
  const Index3& block = launch_.block;
  const uint32_t elements = span_ / access.size;
  const Affine affine{Below(elements) * access.size, coefficient(block.x, 1),
                      coefficient(block.y, block.x),
                      coefficient(block.z, block.x * block.y)};
  const uint32_t style = Below(4);
  if (style < 2) access.affine = affine;
  for (uint32_t lane = 0; lane < threads_; ++lane) {
    access.offsets.push_back(style < 3 ? affine.At(block.Position(lane))
                                       : Below(elements) * access.size);
    if (access.offsets.back() >= kMemoryBytes) {
      access.lanes -= LaneMask::OfLane(lane);
    }
  }
}

Verdict RandomTrace::Apply(Proposal proposal, bool keep_one) {
  MadeUpAccess& access = proposal.access;
  const Mode mode = proposal.mode;
  const uint64_t base =
      proposal.shared ? (1 + proposal.block) * kMemoryBytes : 0;
  const bool observes =
      access.site.strong && !IsStore(mode) && access.site.result_used;
  ++instructions_;
  Verdict worst = Verdict::kClean;
  LaneMask(access.lanes).ForEach([&](uint32_t lane) {
    const NaiveModel::Access one{proposal.block * threads_ + lane, mode,
                                 instructions_, access.values[lane]};
    const ByteRange bytes{access.offsets[lane],
                          access.offsets[lane] + access.size};
    Verdict verdict = Verdict::kClean;
    for (uint64_t byte = bytes.begin; byte < bytes.end; ++byte) {
      verdict = std::max(verdict,
                         model_.Judge(base + byte, one, memory_[base + byte]));
    }
    // An atomic read may learn of an order that settles its own race.
    if (verdict != Verdict::kClean &&
        (!keep_one || worst != Verdict::kClean || observes)) {
      access.lanes -= LaneMask::OfLane(lane);
      return;
    }
    worst = std::max(worst, verdict);
    for (uint64_t byte = bytes.begin; byte < bytes.end; ++byte) {
      model_.Record(base + byte, one, observes);
    }
    if (!proposal.shared) NoteUse(proposal, bytes);
  });
  if (access.lanes.empty()) return worst;
  if (access.site.strong) PassFlags(proposal);
  access.Perform(*observers_[proposal.block],
                 proposal.shared ? nullptr : buffer_.get(), &memory_[base]);
  return worst;
}

void RandomTrace::PassFlags(const Proposal& proposal) {
  const MadeUpAccess& access = proposal.access;
  const uint64_t base =
      proposal.shared ? (1 + proposal.block) * kMemoryBytes : 0;
  const uint32_t first = proposal.block * threads_;
  const bool is_store = IsStore(proposal.mode);
  uint64_t previous = UINT64_MAX;
  access.lanes.ForEach([&](uint32_t lane) {
    if (!Writes(proposal.mode)) return;
    const uint64_t offset = access.offsets[lane];
    model_.Publish(base + offset, std::array{first + lane},
                   is_store && access.site.result_used && offset != previous,
                   access.site.release);
    previous = offset;
  });
  access.lanes.ForEach([&](uint32_t lane) {
    if (!is_store && access.site.result_used) {
      model_.Acquire(base + access.offsets[lane], first + lane);
    }
  });
}

void RandomTrace::NoteUse(const Proposal& proposal, ByteRange bytes) {
  const bool atomic = IsAtomic(proposal.mode);
  if (!IsStore(proposal.mode)) {
    used_[atomic ? Use::kAtomicRead : Use::kRead].Add(bytes);
  }
  if (Writes(proposal.mode)) {
    used_[atomic ? Use::kAtomicWritten : Use::kWritten].Add(bytes);
  }
}

}  // namespace mgpu::sim::kernel
