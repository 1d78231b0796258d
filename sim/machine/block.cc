#include "sim/machine/block.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/result.h"
#include "sim/machine/access_walk.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/machine/vector_ops.h"
#include "sim/memory/buffer.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim {
namespace {

// The most that a block is charged for its ops outside loops.
constexpr int64_t kMaxStartOps = 1024;

size_t StorageBytes(Width width, uint32_t padded_lanes) {
  if (width == Width::kPredicate) return sizeof(LaneMask);
  // The extra line keeps registers from falling into the same cache sets, and
  // lets a vector store overrun the last lane.
  return padded_lanes * size_t{width == Width::k32 ? 4U : 8U} +
         AlignedBytes::kAlignment;
}

uint64_t ReadParameter(const LaunchContext& launch, const Origin& origin) {
  uint64_t value = 0;
  std::memcpy(&value, &launch.arguments[origin.value], origin.size);
  if (!origin.is_signed) return value;
  const int unused = 64 - 8 * origin.size;
  return static_cast<int64_t>(value << unused) >> unused;
}

uint64_t UniformValue(const LaunchContext& launch, const Origin& origin) {
  switch (origin.kind) {
    case Origin::Kind::kParameter:
      return ReadParameter(launch, origin);
    case Origin::Kind::kGlobal:
      return launch.module->globals[origin.index]->address() + origin.value;
    case Origin::Kind::kDynamicShared:
      return launch.info.kernel->dynamic_shared_address + origin.value;
    default:
      return origin.value;
  }
}

void LoadThreadIndex(const BlockShape& shape, uint32_t axis, Register& reg) {
  // An axis of size 1 gets no coefficient.
  const Affine index = {.x = axis == 0 && shape.last.x != 0,
                        .y = axis == 1 && shape.last.y != 0,
                        .z = axis == 2 && shape.last.z != 0};
  reg.SetKnown(index == Affine() ? Form::kUniform : Form::kAffine, index);
}

}  // namespace

Block::Block()
    : tracker_(std::make_unique<undefined::Tracker>(*this)),
      scratch_(std::make_unique_for_overwrite<AccessScratch>()),
      memory_(*this) {}
Block::~Block() = default;

bool Block::Bind(const LaunchContext& launch,
                 std::span<const std::unique_ptr<Block>> cluster,
                 uint32_t bundled) {
  launch_ = &launch;
  cluster_ = cluster;
  fault_.reset();
  bundled_ = bundled;
  const Index3& size = launch.info.block;
  shape_.Set(bundled == 1 ? size : Index3{size.x, bundled, size.y},
             launch.info.chip->waves);
  flow_.set_waves(launch.info.chip->waves);
  const Code& code = *launch.code;
  if (!MakeRegisters(code)) return false;
  position_slots_.clear();
  for (RegisterSlot slot = 0; slot < code.slots.size(); ++slot) {
    const Origin& origin = code.slots[slot].origin;
    if (origin.kind == Origin::Kind::kBlockBuiltin) {
      position_slots_.push_back(slot);
    } else if (origin.kind == Origin::Kind::kLaunchBuiltin) {
      code.load_builtin(*this, origin.index, slot);
    } else if (origin.kind == Origin::Kind::kThreadIndex) {
      // In a bundle, y becomes z, and z is none of the shape's axes.
      LoadThreadIndex(shape_, bundled == 1 ? origin.index : 2 * origin.index,
                      registers_[slot]);
    } else {
      registers_[slot].SetUniform(UniformValue(launch, origin));
    }
  }
  undefined_ = launch.log->sink != nullptr ? tracker_.get() : nullptr;
  if (undefined_ != nullptr) undefined_->Bind();
  follows_ = 0;
  if (!code.setup.empty()) {
    flow_.Start(code.entry, code.entry, shape_.all, std::nullopt);
    for (const Op& op : code.setup) op.run(*this, &op);
  }
  setup_is_undefined_ = follows_ != 0;
  return memory_.Bind();
}

bool Block::MakeRegisters(const Code& code) {
  size_t bytes = 0;
  for (const SlotInfo& slot : code.slots) {
    bytes += StorageBytes(slot.width, shape_.padded_lanes);
  }
  if (bytes > lane_storage_.capacity()) lane_storage_ = {};  // Spares the copy.
  if (!lane_storage_.Reserve(bytes)) return false;

  registers_.clear();
  std::byte* next = lane_storage_.data();
  for (const SlotInfo& slot : code.slots) {
    registers_.push_back(
        {.lanes = next, .keep_bit = slot.keep_bit, .width = slot.width});
    next += StorageBytes(slot.width, shape_.padded_lanes);
  }
  return true;
}

void Block::Start(const BlockInfo& info, BlockObserver* observer,
                  std::optional<uint64_t> seed) {
  const Code& code = *launch_->code;
  info_ = info;
  observer_ = observer;
  follows_ = 0;
  extensions_.clear();
  for (RegisterSlot slot : position_slots_) {
    code.load_builtin(*this, code.slots[slot].origin.index, slot);
  }
  memory_.Start();
  if (undefined_ != nullptr) undefined_->Start();
  if (setup_is_undefined_) {
    flow_.Start(code.entry, code.entry, shape_.all, std::nullopt);
    for (const Op& op : code.setup) undefined_->Run(&op);
  }
  flow_.Start(code.entry, code.ops.data() + code.ops.size(), shape_.all, seed);
}

inline const Op* Block::RunOps(const Op* op) {
  while (true) {
    if (follows_ == 0) {
      while (flow_.MayRun(op)) op = op->run(*this, op);
      if (follows_ == 0) return op;
      flow_.EndInterrupt();
      undefined_->CatchUp(op[-1]);
    }
    while (undefined_->busy()) {
      if (!flow_.MayRun(op)) return op;
      op = undefined_->Run(op);
    }
    follows_ = 0;
  }
}

Flow::State Block::Run(int64_t& budget) {
  const Op* op = flow_.Resume(budget);
  while (op != nullptr) op = flow_.Next(RunOps(op));
  budget = flow_.budget() -
           std::min<int64_t>(launch_->code->ops.size(), kMaxStartOps);
  return flow_.state();
}

RegisterSlot Block::AddRegister(void* lanes) {
  registers_.push_back({.lanes = lanes});
  return registers_.size() - 1;
}

bool Block::Rehearse(const Op& op, RehearsedMemory& memory) {
  BlockObserver* const observer = std::exchange(observer_, nullptr);
  memory_.set_rehearsed(&memory);
  op.run(*this, &op);
  memory_.set_rehearsed(nullptr);
  observer_ = observer;
  return !TakeFault();
}

const Op* Block::Exit() {
  if (observer_ != nullptr) observer_->OnExit(active());
  const Op* next = flow_.Exit();
  // An extension may add another, so this cannot use iterators.
  for (size_t i = 0; i != extensions_.size();) {
    extensions_[i++].second->OnExit(*this);
  }
  if (cluster_.size() > 1 && flow_.live().empty()) {
    // Its shared memory is gone.
    for (const auto& peer : cluster_) peer->memory_.ForgetWindows();
  }
  return next;
}

std::string Block::ExplainSpin() const {
  for (const auto& [type, extension] : extensions_) {
    std::string advice = extension->ExplainSpin();
    if (!advice.empty()) return advice;
  }
  return "";
}

void Block::Fill(Register& reg) {
  if (reg.width == Width::kPredicate) {
    reg.mask() = (reg.affine.base & 1) != 0 ? shape_.all : LaneMask();
  } else {
    launch_->code->vectors->fill(shape_, reg.affine, reg.width, reg.lanes);
  }
  reg.filled = true;
}

uint64_t Block::ReadLane(RegisterSlot slot, uint32_t lane) {
  const Register& reg = registers_[slot];
  if (reg.form == Form::kVarying) {
    if (reg.width == Width::k32) return reg.lanes_as<uint32_t>()[lane];
    if (reg.width == Width::k64) return reg.lanes_as<uint64_t>()[lane];
    return reg.mask().Has(lane) ? 1 : 0;
  }
  const uint64_t value = reg.affine.At(shape_.Thread(lane));
  if (reg.width == Width::k64) return value;
  return value & (reg.width == Width::k32 ? 0xFFFF'FFFF : 1);
}

void Block::WritePredicate(RegisterSlot slot, const LaneMask& value) {
  const LaneMask set = value & active();
  LaneMask& mask = Writable(slot).mask();
  mask = (mask - active()) | set;
}

void Block::WriteUniform(RegisterSlot slot, uint64_t value) {
  Register& reg = registers_[slot];
  if (!MustKeep(reg)) return reg.SetUniform(value);
  if (reg.form == Form::kUniform && reg.affine.base == value) return;
  if (reg.width == Width::kPredicate) {
    LaneMask& mask = Writable(slot).mask();
    mask = (value & 1) != 0 ? mask | active() : mask - active();
  } else if (reg.width == Width::k32) {
    uint32_t* lanes = Write<uint32_t>(slot);
    active().ForEach([=](uint32_t lane) { lanes[lane] = value; });
  } else {
    uint64_t* lanes = Write<uint64_t>(slot);
    active().ForEach([=](uint32_t lane) { lanes[lane] = value; });
  }
}

uint64_t Block::HashState() {
  uint64_t hash = memory_.HashLocal();
  const auto add = [&hash](uint64_t value) { hash = Mix(hash + 1) ^ value; };
  const std::vector<SlotInfo>& slots = launch_->code->slots;
  for (const auto& list : {flow_.ready(), flow_.blocked(), flow_.set_aside()}) {
    add(list.size());
    for (const Flow::Group& group : list) {
      add(group.next - launch_->code->ops.data());
      for (uint32_t i = 0; i < LaneMask::kWords; ++i) add(group.lanes.word(i));
      for (RegisterSlot slot = 0; slot < slots.size(); ++slot) {
        if (slots[slot].idle ||
            (slots[slot].keep_bit & group.next->live_bits) == 0) {
          continue;
        }
        group.lanes.ForEach([&](uint32_t lane) { add(ReadLane(slot, lane)); });
      }
    }
  }
  return hash;
}

Actor Block::Identify(uint32_t lane) const {
  Index3 thread = shape_.Thread(lane);
  Index3 block = info_.position;
  if (bundled_ > 1) {
    block.x += thread.y;
    thread = {thread.x, thread.z, 0};
  }
  return {.block = {block.x, block.y, block.z},
          .thread = {thread.x, thread.y, thread.z}};
}

Note Block::Describe(const Op& op, uint32_t lane, std::string_view deed) const {
  Actor actor = Identify(lane);
  actor.kernel = launch_->info.kernel->name;
  return {Format("{} by <thread> in <kernel>", deed), launch_->call,
          op.Locate(), std::move(actor)};
}

void Block::Fail(const Op& op, uint32_t lane, Kind kind, std::string summary,
                 std::string advice, std::string_view deed) {
  Fail({.kind = kind,
        .summary = std::move(summary),
        .notes = {Describe(op, lane, deed)},
        .advice = std::move(advice)});
}

void Block::FailOn(const Op& op, uint32_t lane, Kind kind, std::string subject,
                   std::string advice, std::string_view deed) {
  Fail({.kind = kind,
        .subject = std::move(subject),
        .notes = {Describe(op, lane, deed)},
        .advice = std::move(advice)});
}

void Block::Report(const Op& op, Finding finding) const {
  FindingLog& log = *launch_->log;
  std::unique_lock lock(log.mutex);
  if (log.sink == nullptr || std::ranges::count(log.ops, &op) != 0) return;
  log.ops.push_back(&op);
  lock.unlock();
  finding.kernels = {launch_->info.kernel->name};
  log.sink->Report(finding);
}

void Block::Fail(Finding finding) {
  // One instruction can fault in several ways.
  if (finding.identity.empty()) {
    finding.identity = WithoutNumbers(finding.subject + finding.summary);
  }
  if (!rehearsing()) flow_.Abort();
  if (failed()) return;
  finding.kernels = {launch_->info.kernel->name};
  fault_ = std::move(finding);
}

}  // namespace mgpu::sim
