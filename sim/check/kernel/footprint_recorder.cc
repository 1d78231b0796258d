#include "sim/check/kernel/footprint_recorder.h"

#include <algorithm>
#include <bit>

#include "sim/check/shadow/page_table.h"

namespace mgpu::sim::kernel {
namespace {

template <typename Visit>
void ForEachUse(Mode mode, Visit visit) {
  if (!IsAtomic(mode)) {
    visit(Writes(mode) ? Use::kWritten : Use::kRead);
    return;
  }
  if (!IsStore(mode)) visit(Use::kAtomicRead);
  if (Writes(mode)) visit(Use::kAtomicWritten);
}

}  // namespace

void FlagTraffic::Note(Ordering ordering) {
  if (ordering.scope < MemoryScope::kDevice) return;
  const bool system = ordering.scope == MemoryScope::kSystem;
  if (ordering.release && system && !released_to_system) {
    released_to_system = true;
  }
  if (ordering.acquire) {
    Note(system ? Acquired::kFromSystem : Acquired::kFromDevice);
  }
}

void FlagTraffic::Note(Acquired now) {
  if (!any_read) return;
  Acquired before = acquired;
  while (before < now && !acquired.compare_exchange_weak(before, now)) continue;
}

bool FootprintRecorder::Add(Trail& trail, Mode mode, const Pattern& pattern) {
  if (trail.hull_.empty()) {
    changed_.push_back(&trail);
    trail.releases_before_ = traffic_.releases.load(std::memory_order_relaxed);
  }
  NoteFlagReads(trail);
  if (!trail.after_flag_read_ && IsAtomic(mode) && !IsStore(mode)) {
    traffic_.any_read = trail.after_flag_read_ = true;
  }
  trail.hull_ = trail.hull_.Hull(pattern.hull);
  trail.mode_ = mode;
  for (const Tile& tile : pattern.tiles) {
    if (const Area area = Area::Of(tile, pattern.size); area.rows != 0) {
      AddArea(trail, area);
    } else {
      AddByLine(trail, {.tiles = {&tile, 1}, .size = pattern.size});
    }
  }
  if (!pattern.scattered.empty()) AddScattered(trail, pattern);
  return pattern.hull.end > trail.state_->initialized.prefix() &&
         UpdateInitialized(trail, mode, pattern);
}

void FootprintRecorder::AddReleased(Trail& trail, ByteRange bytes) {
  traffic_.releases.fetch_add(1, std::memory_order_relaxed);
  trail.released_ = trail.released_.Hull(bytes);
  trail.released_to_system_ = traffic_.released_to_system;
  trail.state_->bytes(Use::kReleased).Add(bytes, arena_);
}

void FootprintRecorder::Collect(std::vector<SiteUse>& uses) {
  for (Trail* trail : changed_) {
    CloseArea(*trail);
    ForEachUse(trail->mode_, [&](Use use) {
      uses.push_back(
          {.state = trail->state_,
           .use = use,
           .site = trail->site_,
           .hull = trail->hull_,
           .follows_releases = trail->releases_before_ == traffic_.releases,
           .precedes_flag_reads = !trail->after_flag_read_,
           .within_device = trail->within_device_,
           .acquired = trail->acquired_});
    });
    if (!trail->released_.empty()) {
      uses.push_back({.state = trail->state_,
                      .use = Use::kReleased,
                      .site = trail->site_,
                      .hull = trail->released_,
                      .within_device = !trail->released_to_system_});
    }
    trail->hull_ = trail->recorded_ = trail->released_ = {};
  }
  changed_.clear();
}

FootprintRecorder::Trail& FootprintRecorder::SwitchTrail(uint32_t site,
                                                         const Buffer& buffer) {
  if (site >= latest_.size()) latest_.resize(2 * site + 8);
  Trail*& latest = latest_[site];
  if (latest != nullptr) {
    others_.try_emplace({site, latest->buffer_}, latest);
    const auto found = others_.find({site, &buffer});
    if (found != others_.end()) return *(latest = found->second);
  }
  latest = arena_.New<Trail>();
  latest->buffer_ = &buffer;
  latest->state_ = &states_.Of(buffer, arena_);
  latest->site_ = site;
  latest->leaders_ =
      &leaders_.try_emplace(&buffer, std::array{latest, latest}).first->second;
  latest->state_->initialized.ExtendPrefix();
  return *latest;
}

void FootprintRecorder::AddScattered(Trail& trail, Pattern pattern) {
  if (trail.recorded_.Hull(pattern.hull) == trail.recorded_) return;
  pattern.tiles = {};
  AddByLine(trail, pattern);
  // The tests take a small part of the time that the lanes between them do.
  trail.pieces_since_test_ += pattern.scattered.size();
  if (trail.pieces_since_test_ < trail.hull_.size() / kLineBytes / 4) return;
  trail.pieces_since_test_ = 0;
  bool whole = true;
  ForEachUse(trail.mode_, [&](Use use) {
    whole = whole && trail.state_->bytes(use).Contains(trail.hull_, arena_);
  });
  if (whole) trail.recorded_ = trail.hull_;
}

[[gnu::flatten]] void FootprintRecorder::AddByLine(Trail& trail,
                                                   const Pattern& pattern) {
  ForEachUse(trail.mode_, [&](Use use) {
    ByteSetBuilder& bytes = trail.state_->bytes(use);
    if (pattern.IsFarFlung() && pattern.HasOffsets()) {
      pattern.ForEachThread([&](uint64_t offset, uint32_t /*thread*/) {
        bytes.Prefetch(offset / kLineBytes, arena_);
      });
    }
    pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners /*owners*/) {
      bytes.Add(line, mask, arena_);
    });
  });
}

void FootprintRecorder::CloseArea(Trail& trail) {
  Area area = std::exchange(trail.open_, {});
  if (area.rows > 1 && area.width >= area.pitch) {
    area = {area.offset, (area.rows - 1) * area.pitch + area.width, 0, 1};
  }
  while (area.rows > 1 && area.pitch <= Owners::kLongestStride) {
    const Tile tile{.offset = area.offset,
                    .stride = static_cast<int64_t>(area.pitch),
                    .count = static_cast<uint16_t>(
                        std::min<uint64_t>(area.rows, kMaxLanes)),
                    .rows = 1};
    AddByLine(trail,
              {.tiles = {&tile, 1}, .size = static_cast<uint32_t>(area.width)});
    area.offset += tile.count * area.pitch;
    area.rows -= tile.count;
  }
  ForEachUse(trail.mode_, [&](Use use) {
    for (uint64_t row = 0; row < area.rows; ++row) {
      const uint64_t begin = area.offset + row * area.pitch;
      trail.state_->bytes(use).Add({begin, begin + area.width}, arena_);
    }
  });
}

[[gnu::flatten]] bool FootprintRecorder::UpdateInitialized(
    Trail& trail, Mode mode, const Pattern& pattern) {
  InitializedBytes& initialized = trail.state_->initialized;
  const bool stores = IsStore(mode);
  if (stores && pattern.IsFarFlung() && pattern.HasOffsets()) {
    pattern.ForEachThread([&](uint64_t offset, uint32_t /*thread*/) {
      PrefetchToWrite(initialized.PlaceOf(offset / kLineBytes));
    });
  }
  LineMask missing = 0;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners /*owners*/) {
    if (stores) {
      initialized.MarkIn(line, mask);
    } else {
      missing |= initialized.Check(line, mask);
    }
  });
  return missing != 0;
}

}  // namespace mgpu::sim::kernel
