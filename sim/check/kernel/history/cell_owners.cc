#include "sim/check/kernel/history/cell_owners.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/check/kernel/history/horizon.h"

namespace mgpu::sim::kernel {

template <typename Visit>
bool CellOwners::Add(const Pattern& pattern, Visit visit) {
  if (latest_ == UINT32_MAX) return false;
  const uint32_t fitting = std::countr_zero(pattern.size);
  if (cells_.empty() || fitting < shift_) Split(std::min(fitting, shift_));
  const Serial serial = ++latest_;
  const uint32_t shift = shift_;
  const uint32_t count = pattern.size >> shift;
  Cell* const cells = cells_.data();
  uint64_t offsets = 0;
  if (count == 1) {
    pattern.ForEachThread([&](uint64_t offset, uint32_t thread) {
      offsets |= offset;
      visit(cells[offset >> shift], thread, serial);
    });
  } else {
    pattern.ForEachThread([&](uint64_t offset, uint32_t thread) {
      offsets |= offset;
      for (uint32_t i = 0; i < count; ++i) {
        visit(cells[(offset >> shift) + i], thread, serial);
      }
    });
  }
  return offsets % (uint64_t{1} << shift) == 0;
}

[[gnu::flatten]] bool CellOwners::Check(const AccessRecord& event,
                                        const Pattern& pattern,
                                        const ThreadOrder& order) {
  Horizon horizon(order);
  const Serial start = start_;
  const Time time = event.time;
  const bool plain = !IsAtomic(event.mode());
  const WaveWidth width = order.width();
  const WaveMeetings& meetings = order.ordering_meetings();
  const auto before = [&](Time then, uint32_t first, uint32_t last,
                          uint32_t thread) {
    const uint32_t apart = (first ^ thread) | (last ^ thread);
    return apart == 0 ||
           (then < time && ((width.WaveOf(apart) == 0 &&
                             then < meetings.OfWhole(width.WaveOf(thread))) ||
                            horizon.Before(then, first, last, thread)));
  };
  bool ordered = true;
  const auto check_writer = [&](const Cell& cell, uint32_t thread) {
    if ((cell.writer == thread) | (cell.written < start)) return;
    ordered = ordered && cell.writer != kSeveral &&
              before(cell.write_time, cell.writer, cell.writer, thread);
  };
  const auto after_readers = [&](const Cell& cell, uint32_t thread) {
    return ((cell.read < start) |
            ((cell.first_reader == thread) & (cell.last_reader == thread))) ||
           before(cell.read_time, cell.first_reader, cell.last_reader, thread);
  };
  const auto write = [&](Cell& cell, uint32_t thread, Serial serial) {
    check_writer(cell, thread);
    ordered = ordered && after_readers(cell, thread);
    cell.written = plain ? serial : std::max(cell.written, start);
    cell.write_time = time;
    cell.writer = thread;
  };
  const auto read = [&](Cell& cell, uint32_t thread, Serial serial) {
    check_writer(cell, thread);
    if (plain ? after_readers(cell, thread) : cell.read < start) {
      cell.read = serial;
      cell.first_reader = cell.last_reader = thread;
    } else {
      cell.first_reader = std::min<uint16_t>(cell.first_reader, thread);
      cell.last_reader = std::max<uint16_t>(cell.last_reader, thread);
    }
    cell.read_time = time;
  };
  return (Writes(event.mode()) ? Add(pattern, write) : Add(pattern, read)) &&
         ordered;
}

[[gnu::flatten]] bool CellOwners::Assume(const AccessRecord& event,
                                         const Pattern& pattern,
                                         bool supersedes) {
  const Serial start = start_;
  const Time time = event.time;
  const bool plain = !IsAtomic(event.mode());
  const auto write = [&](Cell& cell, uint32_t thread, Serial serial) {
    const bool alone =
        supersedes || cell.written < start || cell.writer == thread;
    cell.written = plain && alone ? serial : std::max(cell.written, start);
    cell.write_time = time;
    cell.writer = alone ? thread : kSeveral;
  };
  const auto read = [&](Cell& cell, uint32_t thread, Serial serial) {
    if (cell.read < start) {
      cell.read = serial;
      cell.read_time = time;
      cell.first_reader = cell.last_reader = thread;
    } else {
      cell.read_time = std::max(cell.read_time, time);
      cell.first_reader = std::min<uint16_t>(cell.first_reader, thread);
      cell.last_reader = std::max<uint16_t>(cell.last_reader, thread);
    }
  };
  return Writes(event.mode()) ? Add(pattern, write) : Add(pattern, read);
}

[[gnu::flatten]] bool CellOwners::IsSuperseded(const AccessRecord& event,
                                               const Pattern& pattern,
                                               Serial serial) const {
  if (IsAtomic(event.mode())) return false;
  const auto kept = Writes(event.mode()) ? &Cell::written : &Cell::read;
  const uint32_t shift = shift_;
  const uint32_t count = pattern.size >> shift;
  Serial earliest = UINT32_MAX;
  pattern.ForEachThread([&](uint64_t offset, uint32_t /*thread*/) {
    const Cell* cell = &cells_[offset >> shift];
    const Cell* const end = cell + count;
    do {
      earliest = std::min(earliest, cell->*kept);
    } while (++cell != end);
  });
  return serial < earliest;
}

void CellOwners::Clear() {
  if (latest_ == start_) return;
  if (latest_ > UINT32_MAX / 2) {
    cells_.clear();
    latest_ = 0;
  }
  start_ = ++latest_;
}

void CellOwners::Split(uint32_t shift) {
  std::vector<Cell> parts(bytes_ >> shift);
  for (size_t i = 0; !cells_.empty() && i < parts.size(); ++i) {
    parts[i] = cells_[i >> (shift_ - shift)];
  }
  cells_ = std::move(parts);
  shift_ = shift;
}

}  // namespace mgpu::sim::kernel
