#include "sim/ptx/isa/async/groups.h"

#include <algorithm>
#include <cstdint>

#include "sim/kernel/observer.h"
#include "sim/machine/block.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {
namespace {

struct Wait {
  Completion group;
  uint32_t pending;
  bool reads_only;
};

void RunCommit(Block& block, const Op& op) {
  if (BlockObserver* observer = block.observer()) {
    observer->OnAsyncCommit(op.payload_as<Completion>(), block.active());
  }
}

void RunWait(Block& block, const Op& op) {
  const auto& wait = op.payload_as<Wait>();
  if (BlockObserver* observer = block.observer()) {
    observer->OnAsyncWait(wait.group, block.active(), wait.pending,
                          wait.reads_only);
  }
}

}  // namespace

void EmitCommit(Decoder& d, Completion group) {
  d.Emit<RunCommit>({}, {}, d.Keep(group));
}

void EmitWait(Decoder& d, Completion group, uint64_t pending, bool reads_only) {
  const uint32_t limited = std::min<uint64_t>(pending, INT32_MAX);
  d.Emit<RunWait>({}, {}, d.Keep(Wait{group, limited, reads_only}));
}

}  // namespace mgpu::sim::ptx
