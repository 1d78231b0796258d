#include "sim/ptx/lower/special_registers.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {
namespace {

// Roughly what a loop that polls a clock takes on the host for each turn.
constexpr uint64_t kNanosecondsPerClockRead = 256;
constexpr uint32_t kAxes = 4;  // x, y, z and w, which is always 0.

enum class Varies { kByLaunch, kByBlock, kByLane };

struct Reading {
  uint64_t Along(const Index3& index) const {
    return axis == 0 ? index.x : axis == 1 ? index.y : axis == 2 ? index.z : 0;
  }
  uint64_t LaneBit() const { return uint64_t{1} << lane % kWarpLanes; }
  uint64_t Position() const { return Along(block.position); }
  uint64_t ClusterSize() const { return axis == 3 ? 1 : Along(info.cluster); }

  const LaunchContext& launch;
  const LaunchInfo& info;
  const BlockInfo& block;
  uint32_t axis;
  uint32_t lane;
};

struct Special {
  std::string_view name;  // A vector's name ends with its dot.
  Varies varies;
  uint64_t (*read)(const Reading& r);
};

using R = const Reading&;
using enum Varies;

uint64_t SharedBytes(R r) {
  return r.launch.code->static_shared_bytes + r.launch.dynamic_shared_bytes;
}

constexpr Special kSpecials[] = {

    {"%ntid.", kByLaunch, [](R r) { return r.Along(r.info.block); }},
    {"%ctaid.", kByBlock, [](R r) { return r.Position(); }},
    {"%nctaid.", kByLaunch, [](R r) { return r.Along(r.info.grid); }},
    {"%clusterid.", kByBlock,
     [](R r) { return r.Position() / r.ClusterSize(); }},
    {"%nclusterid.", kByLaunch,
     [](R r) { return r.Along(r.info.grid) / r.ClusterSize(); }},
    {"%cluster_ctaid.", kByBlock,
     [](R r) { return r.Position() % r.ClusterSize(); }},
    {"%cluster_nctaid.", kByLaunch,
     [](R r) { return r.Along(r.info.cluster); }},
    {"%cluster_ctarank", kByBlock,
     [](R r) -> uint64_t { return r.block.rank; }},
    {"%cluster_nctarank", kByLaunch,
     [](R r) { return r.info.cluster.Volume(); }},
    {"%is_explicit_cluster", kByLaunch,
     [](R r) -> uint64_t { return r.launch.explicit_cluster; }},
    {"%laneid", kByLane, [](R r) -> uint64_t { return r.lane % kWarpLanes; }},
    {"%warpid", kByLane, [](R r) -> uint64_t { return r.lane / kWarpLanes; }},
    {"%lanemask_eq", kByLane, [](R r) { return r.LaneBit(); }},
    {"%lanemask_lt", kByLane, [](R r) { return r.LaneBit() - 1; }},
    {"%lanemask_le", kByLane, [](R r) { return 2 * r.LaneBit() - 1; }},
    {"%lanemask_ge", kByLane, [](R r) { return -r.LaneBit() & kWholeWarp; }},
    {"%lanemask_gt", kByLane,
     [](R r) { return -(2 * r.LaneBit()) & kWholeWarp; }},
    {"%nwarpid", kByLaunch,
     [](R r) -> uint64_t { return r.info.chip->waves_per_multiprocessor; }},
    {"%smid", kByBlock,
     [](R r) { return r.block.index % r.info.chip->multiprocessors; }},
    {"%nsmid", kByLaunch,
     [](R r) -> uint64_t { return r.info.chip->multiprocessors; }},
    {"%gridid", kByLaunch, [](R r) { return r.launch.number; }},
    {"%dynamic_smem_size", kByLaunch,
     [](R r) -> uint64_t { return r.launch.dynamic_shared_bytes; }},
    {"%total_smem_size", kByLaunch, SharedBytes},
    {"%aggr_smem_size", kByLaunch, SharedBytes},
    {"%current_graph_exec", kByLaunch, [](R) -> uint64_t { return 0; }},
    // Where cooperative groups look for the grid's barrier.
    {"%envreg1", kByLaunch, [](R r) { return r.launch.grid_workspace >> 32; }},
    {"%envreg2", kByLaunch,
     [](R r) { return r.launch.grid_workspace & 0xFFFF'FFFF; }},
};

constexpr uint32_t kBlockIndex = 1;
static_assert(kSpecials[kBlockIndex].name == "%ctaid.");

template <int kShift>
const Op* ReadClock(Block& block, const Op* op) {
  block.flow().NoteClockRead();
  const uint64_t now = block.launch().device->nanoseconds +=
      kNanosecondsPerClockRead;
  block.WriteUniform(op->d, now >> kShift);
  return op + 1;
}

}  // namespace

std::optional<Origin> FindSpecial(std::string_view name) {
  size_t axis = 0;
  if (name.size() > 2 && name[name.size() - 2] == '.') {
    axis = std::string_view("xyzw").find(name.back());
    if (axis >= kAxes) return std::nullopt;
    name.remove_suffix(1);
  }
  if (name == "%tid.") {
    return Origin{
        .kind = axis < 3 ? Origin::Kind::kThreadIndex : Origin::Kind::kLiteral,
        .index = static_cast<uint32_t>(axis)};
  }
  const Special* found = std::ranges::find(kSpecials, name, &Special::name);
  if (found == std::end(kSpecials)) return std::nullopt;
  return Origin{
      .kind = found->varies == kByBlock ? Origin::Kind::kBlockBuiltin
                                        : Origin::Kind::kLaunchBuiltin,
      .index = static_cast<uint32_t>((found - kSpecials) * kAxes + axis)};
}

bool SuitsBundles(const Origin& origin) {
  if (origin.kind != Origin::Kind::kLaunchBuiltin &&
      origin.kind != Origin::Kind::kBlockBuiltin) {
    return true;
  }
  const uint32_t entry = origin.index / kAxes;
  return entry == kBlockIndex || kSpecials[entry].varies == kByLaunch;
}

void LoadSpecial(Block& block, uint32_t special, RegisterSlot slot) {
  const Special& entry = kSpecials[special / kAxes];
  Reading reading{block.launch(), block.launch().info, block.info(),
                  special % kAxes, 0};
  Register& reg = block[slot];

  if (special == kBlockIndex * kAxes && block.bundled() > 1) {
    return reg.SetKnown(Form::kAffine, {.base = reading.Position(), .y = 1});
  }
  if (entry.varies != kByLane) return reg.SetUniform(entry.read(reading));
  for (; reading.lane < block.shape().padded_lanes; ++reading.lane) {
    if (reg.width == Width::k64) {
      reg.lanes_as<uint64_t>()[reading.lane] = entry.read(reading);
    } else {
      reg.lanes_as<uint32_t>()[reading.lane] = entry.read(reading);
    }
  }
  reg.SetVarying();
}

Handler FindClock(std::string_view name) {
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer" ||
      name == "%globaltimer_lo") {
    return ReadClock<0>;
  }
  if (name == "%clock_hi" || name == "%globaltimer_hi") return ReadClock<32>;
  return nullptr;
}

}  // namespace mgpu::sim::ptx
