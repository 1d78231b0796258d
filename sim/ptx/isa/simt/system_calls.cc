// The functions that a driver gives to kernels.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/memory/memory.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/simt/printf.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/kernel_builder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

// The size of a GPU's whole heap, unless the program asks its driver for more.
constexpr uint64_t kMaxMallocBytes = 8 << 20;
// What one call costs against the budget, in ops.
constexpr int64_t kCallOps = 128;

// Reads memory for one lane. The op's payload is an `AccessSite`. After a fault
// it gives zeros.
class LaneReader final : public PrintfArguments {
 public:
  LaneReader(Block& block, const Op& op, uint32_t lane, uint64_t arguments = 0)
      : block_(block), op_(op), lane_(lane), next_(arguments) {}

  uint64_t Next(uint32_t bytes) override {
    ++count_;
    next_ = AlignUp(next_, bytes) + bytes;
    return Read(next_ - bytes, bytes);
  }

  std::string Text(uint64_t address, uint64_t max_bytes = UINT64_MAX) override {
    std::string text;
    while (text.size() < max_bytes) {
      const auto character = static_cast<char>(Read(address + text.size(), 1));
      if (character == '\0') break;
      text += character;
    }
    return text;
  }

  uint32_t count() const { return count_; }

 private:
  uint64_t Read(uint64_t address, uint32_t bytes) {
    if (block_.failed()) return 0;
    const Request request{.site = &op_.payload_as<AccessSite>(), .size = bytes};
    BlockMemory& memory = block_.memory();
    const Window* window = memory.Find(op_, request, lane_, address);
    if (window == nullptr) return 0;
    uint64_t value = 0;
    if (window->is_local()) {
      // MLIR passes a narrow integer for `%d` without widening it, so only the
      // first byte must have been written.
      if (undefined::Tracker* tracker = block_.undefined()) {
        tracker->OnLocalRead(*request.site, lane_, address - window->origin, 1);
      }
      for (uint32_t i = 0; i < bytes; ++i) {
        value |= static_cast<uint64_t>(
                     *memory.Local(lane_, address - window->origin + i))
                 << 8 * i;
      }
    } else if (const auto place =
                   memory.Resolve(op_, request, lane_, address)) {
      const ObservedAccess observed(block_, request, lane_, *place);
      std::memcpy(&value, place->bytes, bytes);
    }
    return value;
  }

  Block& block_;
  const Op& op_;
  const uint32_t lane_;
  uint64_t next_;
  uint32_t count_ = 0;
};

// Calls `serve(lane)` for each active lane, until one faults.
template <typename Serve>
void ServeLanes(Block& block, Serve serve) {
  block.active().ForEach([&](uint32_t lane) {
    if (!block.failed()) serve(lane);
    block.flow().Charge(kCallOps);
  });
  block.flow().NoteProgress();
}

void RunPrintf(Block& block, const Op& op) {
  const uint64_t* formats = block.Read<uint64_t>(op.a);
  const uint64_t* arguments = block.Read<uint64_t>(op.b);
  int32_t* results = block.Write<int32_t>(op.d);
  ServeLanes(block, [&](uint32_t lane) {
    results[lane] = -1;
    if (formats[lane] == 0) return;
    LaneReader reader(block, op, lane, arguments[lane]);
    const std::string text = FormatPrintf(reader.Text(formats[lane]), reader);
    if (block.failed()) return;
    std::fwrite(text.data(), 1, text.size(), block.launch().device->output);
    results[lane] = reader.count();
  });
}

void RunAssertFail(Block& block, const Op& op) {
  const uint32_t lane = block.active().Lowest();
  LaneReader reader(block, op, lane);
  const auto text = [&](size_t input) {
    const uint64_t address = block.ReadLane(op.inputs[input], lane);
    return address == 0 ? "" : Printable(reader.Text(address));
  };
  const std::string claim = text(0);
  const std::string file = text(1);
  const std::string function = text(3);
  const uint64_t line = block.ReadLane(op.c, lane);
  if (block.failed()) return;

  // Tests match the driver's own lines, so the first warp's come first.
  std::fflush(block.launch().device->output);
  const Index3 at = block.info().position;
  const uint32_t warp = lane / kWarpLanes;
  for (const uint32_t i : SetBits(kWarps.Get(block.active(), warp))) {
    const Index3 thread = block.shape().Thread(warp * kWarpLanes + i);
    std::fputs(Format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] "
                      "Assertion `{}` failed.\n",
                      file, line, function, at.x, at.y, at.z, thread.x,
                      thread.y, thread.z, claim)
                   .c_str(),
               stderr);
  }

  std::string summary = Format("assertion `{}` failed", claim);
  if (line != 0) summary += Format(" at {}:{}", file, line);
  // MLIR has no name for the function.
  if (!function.empty() && function != "(unknown)")
    summary += " in " + function;
  block.Fail(op, lane, Kind::kDeviceAssert, summary, "", "reached");
}

void RunMalloc(Block& block, const Op& op) {
  const LaunchContext& launch = block.launch();
  const uint64_t* sizes = block.Read<uint64_t>(op.a);
  uint64_t* results = block.Write<uint64_t>(op.d);
  ServeLanes(block, [&](uint32_t lane) {
    const uint64_t size = std::max<uint64_t>(sizes[lane], 1);
    results[lane] = 0;
    if (size > kMaxMallocBytes) return;
    const Result<Buffer*> buffer = launch.memory->memory().Allocate(
        {BufferKind::kDeviceHeap, size, launch.module->device, launch.call});
    if (buffer) results[lane] = (*buffer)->address();
  });
}

void RunFree(Block& block, const Op& op) {
  const LaunchContext& launch = block.launch();
  const std::lock_guard lock(launch.device->mutex);
  ServeLanes(block, [&](uint32_t lane) {
    const uint64_t address = block.ReadLane(op.a, lane);
    if (address == 0) return;
    const Lookup lookup = launch.memory->Find(address, 1);
    if (lookup.outcome == Lookup::Outcome::kFreed) {
      block.Fail(ExplainMiss(lookup, address, 1,
                             block.Describe(op, lane, "freed again")));
    } else if (lookup.outcome == Lookup::Outcome::kHit &&
               lookup.buffer->kind() == BufferKind::kDeviceHeap &&
               lookup.buffer->address() == address) {
      launch.memory->memory().Free(*lookup.buffer, launch.call);
    } else {
      block.Fail(
          op, lane, Kind::kInvalidArgument,
          Format("free of {:#x}, which no kernel's malloc returned", address),
          "Pass just the pointer that malloc returned.", "freed");
    }
  });
}

void DecodePrintf(Decoder& d) {
  const std::vector inputs = {d.Argument(0, kU64), d.Argument(1, kU64)};
  d.Emit<RunPrintf>({d.Returned(kS32)}, inputs, d.AddSite({}));
}

void DecodeAssertFail(Decoder& d) {
  const std::vector inputs = {d.Argument(0, kU64), d.Argument(1, kU64),
                              d.Argument(2, kU32), d.Argument(3, kU64)};
  d.Emit<RunAssertFail>({}, inputs, d.AddSite({}));
}

void DecodeMalloc(Decoder& d) {
  const Value size = d.Argument(0, kU64);
  d.Emit<RunMalloc>({d.Returned(kU64)}, {size});
}

void DecodeFree(Decoder& d) { d.Emit<RunFree>({}, {d.Argument(0, kU64)}); }

struct SystemCall {
  std::string_view name;
  void (*decode)(Decoder& d);
};

constexpr SystemCall kSystemCalls[] = {{"vprintf", DecodePrintf},
                                       {"__assertfail", DecodeAssertFail},
                                       {"malloc", DecodeMalloc},
                                       {"free", DecodeFree}};

bool DecodeSystemCall(Decoder& d, std::string_view name) {
  const auto* call = std::ranges::find(kSystemCalls, name, &SystemCall::name);
  if (call == std::end(kSystemCalls)) return false;
  call->decode(d);
  return true;
}

std::vector<std::string_view> SystemCallNames() {
  std::vector<std::string_view> names;
  for (const SystemCall& call : kSystemCalls) names.push_back(call.name);
  return names;
}

}  // namespace

Family SystemCallFamily() {
  return {"System calls", {}, DecodeSystemCall, SystemCallNames};
}

}  // namespace mgpu::sim::ptx
