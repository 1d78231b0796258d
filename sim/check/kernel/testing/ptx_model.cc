#include "sim/check/kernel/testing/ptx_model.h"

#include <cstddef>

namespace mgpu::sim::kernel {
namespace {

using enum Step::Kind;

bool ScopeIncludes(const Step& step, const Step& other) {
  switch (step.ordering.scope) {
    case MemoryScope::kBlock:
      return step.block() == other.block();
    case MemoryScope::kCluster:
      return step.cluster() == other.cluster();
    default:
      return true;
  }
}

bool MorallyStrong(const Step& a, const Step& b) {
  return a.thread == b.thread ||
         (a.strong && b.strong && ScopeIncludes(a, b) && ScopeIncludes(b, a));
}

bool Overlap(const Step& a, const Step& b) {
  return (a.reads() || a.writes()) && (b.reads() || b.writes()) &&
         a.on_mbarrier() == b.on_mbarrier() && a.location == b.location;
}

// Steps are named by their place in the trace.
class Execution {
 public:
  explicit Execution(const Trace& trace)
      : steps_(trace), base_(trace.size(), std::vector<bool>(trace.size())) {
    // Base causality order: program order and synchronization, transitively.
    for (size_t y = 0; y < steps_.size(); ++y) {
      for (size_t x = 0; x < y; ++x) {
        if (!ProgramOrder(x, y) && !Synchronizes(x, y)) continue;
        base_[x][y] = true;
        for (size_t w = 0; w < x; ++w) {
          if (base_[w][x]) base_[w][y] = true;
        }
      }
    }
  }

  bool DataRace(size_t x, size_t y) const {
    const Step& a = steps_[x];
    const Step& b = steps_[y];
    return Overlap(a, b) && !a.on_mbarrier() && (a.writes() || b.writes()) &&
           !MorallyStrong(a, b) && !CausalityOrder(x, y);
  }

 private:
  bool ProgramOrder(size_t x, size_t y) const {
    const Step& a = steps_[x];
    const Step& b = steps_[y];
    const bool of_block = a.kind == kBlockBarrier || b.kind == kBlockBarrier;
    return x < y && (of_block ? a.block() == b.block() : a.thread == b.thread);
  }

  // `read` gets its value from `write`, directly or through updates.
  bool ObservationOrder(size_t write, size_t read) const {
    const Step& reader = steps_[read];
    if (!reader.reads() && reader.kind != kReduce && reader.kind != kArrive)
      return false;
    for (size_t from = read; from-- > write;) {
      const Step& writer = steps_[from];
      if (!writer.writes() || !Overlap(writer, reader)) continue;
      return (reader.on_mbarrier() || MorallyStrong(writer, reader)) &&
             (from == write || ObservationOrder(write, from));
    }
    return false;
  }

  bool ReleasePattern(size_t first, size_t write) const {
    const Step& head = steps_[first];
    return head.ordering.release && steps_[write].strong &&
           steps_[write].writes() &&
           (first == write ||
            (ProgramOrder(first, write) &&
             (head.kind == kFence || Overlap(head, steps_[write]))));
  }

  bool AcquirePattern(size_t read, size_t last) const {
    const Step& tail = steps_[last];
    return tail.ordering.acquire && steps_[read].strong &&
           steps_[read].reads() &&
           (read == last ||
            (ProgramOrder(read, last) &&
             (tail.kind == kFence || Overlap(steps_[read], tail))));
  }

  bool Synchronizes(size_t first, size_t last) const {
    if (!MorallyStrong(steps_[first], steps_[last])) return false;
    for (size_t write = first; write < last; ++write) {
      if (!ReleasePattern(first, write)) continue;
      for (size_t read = write + 1; read <= last; ++read) {
        if (AcquirePattern(read, last) && ObservationOrder(write, read)) {
          return true;
        }
      }
    }
    return false;
  }

  bool CausalityOrder(size_t x, size_t y) const {
    for (size_t z = x + 1; z < y; ++z) {
      if (base_[z][y] && steps_[z].reads() && ObservationOrder(x, z))
        return true;
    }
    return base_[x][y];
  }

  const Trace& steps_;
  std::vector<std::vector<bool>> base_;
};

}  // namespace

bool HasDataRace(const Trace& trace) {
  const Execution execution(trace);
  for (size_t y = 0; y < trace.size(); ++y) {
    for (size_t x = 0; x < y; ++x) {
      if (execution.DataRace(x, y)) return true;
    }
  }
  return false;
}

}  // namespace mgpu::sim::kernel
