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

bool FootprintRecorder::Trail::Area::Absorb(const Area& next) {
  if (rows == 0 || next.pitch != pitch) return false;
  if (next.rows == rows && next.offset - offset <= width) {
    width = std::max(width, next.offset - offset + next.width);
    return true;
  }
  if (next.width == width && next.offset == offset + rows * pitch) {
    rows += next.rows;
    return true;
  }
  return false;
}

bool FootprintRecorder::Add(Trail& trail, Mode mode, const Pattern& pattern) {
  if (trail.hull_.empty()) {
    changed_.push_back(&trail);
    trail.releases_before_ = traffic_.releases.load(std::memory_order_relaxed);
  }
  trail.after_flag_read_ = traffic_.any_read.load(std::memory_order_relaxed);
  if (!trail.after_flag_read_ && IsAtomic(mode) && !IsStore(mode)) {
    traffic_.any_read = trail.after_flag_read_ = true;
  }
  trail.acquired_ = traffic_.acquired.load(std::memory_order_relaxed);
  trail.hull_ = trail.hull_.Hull(pattern.hull);
  trail.mode_ = mode;
  for (const Tile& tile : pattern.tiles) AddTile(trail, tile, pattern.size);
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

void FootprintRecorder::AddTile(Trail& trail, const Tile& tile, uint32_t size) {
  const auto stride = static_cast<uint64_t>(tile.stride);
  const auto row_stride = static_cast<uint64_t>(tile.row_stride);
  Trail::Area area;
  if (stride <= size) {
    area = {tile.offset, (tile.count - 1) * stride + size, row_stride,
            row_stride == 0 ? 1U : tile.rows};
  } else if (row_stride == 0) {
    area = {tile.offset, size, stride, tile.count};
  } else {
    AddByLine(trail, {.tiles = {&tile, 1}, .size = size});
    return;
  }
  Trail*& leader = (*trail.leaders_)[Writes(trail.mode_)];
  if (trail.open_.Absorb(area) ||
      (leader->mode_ == trail.mode_ && leader->open_.Absorb(area)))
    return;
  CloseArea(trail);
  trail.open_ = area;
  leader = &trail;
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
  Trail::Area area = std::exchange(trail.open_, {});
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
