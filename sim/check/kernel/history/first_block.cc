#include "sim/check/kernel/history/first_block.h"

namespace mgpu::sim::kernel {
namespace {

constexpr size_t kMostBytes = size_t{512} << 10;
// So that a phase that is left fits in a log.
constexpr size_t kMostPhaseBytes = size_t{128} << 10;

}  // namespace

void FirstBlock::BeginBlock() {
  ++blocks_;
  phase_ = 0;
  BeginPhase();
}

void FirstBlock::BeginPhase() {
  recording_ = blocks_ == 1 && bytes_ < kMostBytes;
  begin_ = next_ = end_ = 0;
  if (recording_) {
    phases_.push_back(steps_.size());
    bytes_ += sizeof(size_t);
    phase_bytes_ = 0;
  } else if (phase_ < phases_.size()) {
    begin_ = next_ = phases_[phase_];
    end_ = phase_ + 1 < phases_.size() ? phases_[phase_ + 1] : steps_.size();
  }
  ++phase_;
}

void FirstBlock::Record(const AccessRecord& event, const Pattern& pattern) {
  Add({SavedAccess(event, pattern, arena_)});
}

void FirstBlock::KeepOriginal(const Access& access, Regions regions) {
  auto* original = arena_.New<Original>();
  *original = {*access.affine, *access.lanes, regions};
  steps_.back().original = original;
  bytes_ += sizeof(Original);
}

void FirstBlock::RecordWaveSync(Time time, const LaneMask& lanes) {
  LaneMask* met = arena_.New<LaneMask>();
  *met = lanes;
  Add({SavedAccess({0, time, 0, Mode::kRead, false}, {}, arena_), met});
}

bool FirstBlock::FollowWaveSync(Time time, const LaneMask& lanes) {
  if (next_ == end_) return false;
  const Step& step = steps_[next_];
  if (step.met == nullptr || step.access.event().time != time ||
      *step.met != lanes) {
    return false;
  }
  ++next_;
  return true;
}

void FirstBlock::Add(const Step& step) {
  steps_.push_back(step);
  const size_t bytes = sizeof(Step) + step.access.array_bytes() +
                       (step.met != nullptr ? sizeof(LaneMask) : 0);
  bytes_ += bytes;
  phase_bytes_ += bytes;
  recording_ = phase_bytes_ < kMostPhaseBytes;
}

}  // namespace mgpu::sim::kernel
