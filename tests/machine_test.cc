// The machine without PTX: a kernel built from its IR, on a made-up chip.

#include "sim/machine/machine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/passes/ir.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/vector_ops.h"
#include "sim/machine/wave_rendezvous.h"
#include "sim/memory/buffer.h"
#include "sim/memory/memory.h"

namespace mgpu::sim {
namespace {

using ::testing::HasSubstr;

constexpr uint32_t kThreads = 128;

constexpr Chip kMadeUp = {.name = "made up",
                          .waves = WaveWidth(64),
                          .max_grid = {9, 1, 1},
                          .max_block = {256, 256, 1},
                          .max_block_threads = 256,
                          .max_argument_bytes = 8,
                          .multiprocessors = 1,
                          .blocks_per_multiprocessor = 8,
                          .waves_per_multiprocessor = 6,
                          .shared_bytes_per_multiprocessor = 1024};

// Gives each member the sum of all their operands.
constexpr Collective kSum = {[](uint64_t members, Exchange& x) -> uint64_t {
  uint32_t sum = 0;
  for (uint32_t lane : SetBits(members)) sum += x.operands[0][lane];
  for (uint32_t lane : SetBits(members)) x.results[lane] = sum;
  return 0;
}};

const Op* Arrive(Block& block, const Op* op) {
  return block.Extension<WaveRendezvous>().Arrive(block, op, kSum);
}

const Op* TakeSum(Block& block, const Op* op) {
  const WaveWidth width = block.waves();
  uint32_t* sums = block.Write<uint32_t>(op->d);
  for (uint32_t wave : SetBits(width.WavesIn(block.active()))) {
    const Exchange& exchange =
        *block.Extension<WaveRendezvous>().TakeResults(block, wave);
    for (uint32_t i : SetBits(width.Get(block.active(), wave))) {
      sums[width.FirstLane(wave) + i] = exchange.results[i];
    }
  }
  return op + 1;
}

const Op* Exit(Block& block, const Op* /*op*/) { return block.Exit(); }

// kernel(uint32_t* data), for thread t:
//   data[t] = t;
//   if (t & 48) arrive(t); else arrive(t);
//   data[kThreads + t] = the wave's sum + data[t ^ 32];
class TestKernel {
 public:
  TestKernel(const Chip& chip, const VectorOps& vectors)
      : code_{.chip = &chip,
              .vectors = &vectors,
              .info = info_,
              .parameters = {{0, 8}},
              .argument_bytes = 8} {
    using enum VectorOpcode;
    info_->name = "sums";
    ir_.blocks.resize(5);
    const uint32_t t = Value(Width::k32, {.kind = Origin::Kind::kThreadIndex});
    const Node arrive = {.run = Arrive,
                         .role = Node::Role::kWait,
                         .inputs = {Literal(~uint64_t{0}, Width::k64), t}};

    Move(AccessKind::kStore, t, t);
    const uint32_t high =
        Compute(kNotEqual, Width::kPredicate,
                {Compute(kAnd, Width::k32, {t, Literal(48)}), Literal(0)});
    Close({.role = Node::Role::kBranch, .inputs = {high}}, 1, {2});
    Close(arrive, 3);
    Close(arrive, 3);

    const uint32_t sum = Value(Width::k32);
    const uint32_t other = Value(Width::k32);
    Append({.run = TakeSum, .outputs = {sum}});
    Move(AccessKind::kLoad, Compute(kXor, Width::k32, {t, Literal(32)}), other);
    Move(AccessKind::kStore, Compute(kAdd, Width::k32, {t, Literal(kThreads)}),
         Compute(kAdd, Width::k32, {sum, other}));
    Close({.run = Exit, .role = Node::Role::kWait}, kNone);

    SimplifyBlocks(ir_);
    HoistInvariants(ir_);
    OrderBlocks(ir_);
    InitializeAndSave(ir_);
    ClassifyAccesses({&ir_, 1});
    Link({&ir_, 1}, code_);
  }

  const Code& code() const { return code_; }

 private:
  uint32_t Value(Width width, Origin origin = {}) {
    ir_.values.push_back({width, origin});
    return ir_.values.size() - 1;
  }
  uint32_t Literal(uint64_t value, Width width = Width::k32) {
    return Value(width, {.kind = Origin::Kind::kLiteral, .value = value});
  }
  void Append(Node node) {
    ir_.blocks[current_].nodes.push_back(std::move(node));
  }
  void Close(Node node, uint32_t next, std::vector<uint32_t> targets = {}) {
    Append(std::move(node));
    BasicBlock& block = ir_.blocks[current_];
    block.next = next;
    block.targets = std::move(targets);
    block.rank = current_++;
  }
  uint32_t Compute(VectorOpcode opcode, Width width,
                   std::vector<uint32_t> inputs,
                   LaneType type = LaneType::kU32) {
    const uint32_t result = Value(width);
    Append({.run = code_.vectors->Find(opcode, type)->run,
            .role = Node::Role::kPure,
            .outputs = {result},
            .inputs = std::move(inputs)});
    return result;
  }
  // Loads `value` from `data[index]`, or stores it there.
  void Move(AccessKind kind, uint32_t index, uint32_t value) {
    const uint32_t data =
        Value(Width::k64, {.kind = Origin::Kind::kParameter, .size = 8});
    const uint32_t offset =
        Compute(VectorOpcode::kMultiplyWide, Width::k64, {index, Literal(4)});
    const uint32_t id = info_->sites.size();
    info_->sites.push_back({"sums.src", id + 1, id + 1});
    const auto site = std::make_shared<AccessSite>(AccessSite{id, kind});
    const auto payload = std::make_shared<LoadOrStore>(
        LoadOrStore{{site.get(), AddressSpace::kGlobal, 4, 4}, 4});
    code_.payloads.insert(code_.payloads.end(), {site, payload});
    const bool loads = kind == AccessKind::kLoad;
    Node node = {
        .run = loads ? code_.vectors->load(4, false) : code_.vectors->store(4),
        .inputs = {Compute(VectorOpcode::kAdd, Width::k64, {data, offset},
                           LaneType::kU64)},
        .payload = payload.get(),
        .site = site.get()};
    (loads ? node.outputs : node.inputs).push_back(value);
    Append(std::move(node));
  }

  const std::shared_ptr<KernelInfo> info_ = std::make_shared<KernelInfo>();
  Code code_;
  FunctionIr ir_;
  uint32_t current_ = 0;
};

class MachineTest : public testing::Test {
 protected:
  // Returns why the launch was refused, or else "".
  std::string Run(const Chip& chip, LaunchConfig config,
                  std::optional<uint64_t> seed = {}) {
    const TestKernel kernel(chip, *machine_.vectors().value());
    Buffer& buffer =
        *memory_.Allocate({BufferKind::kDevice, 8 * kThreads}).value();
    uint64_t address = buffer.address();
    void* params[] = {&address};
    config.params = params;
    const MemoryView view(memory_);
    KernelChecker checker(sink_, {});
    const auto launch =
        machine_.Prepare(kernel.code(), std::make_shared<ModuleData>(), config);
    if (!launch) return launch.error().message;
    (*launch)->Start(view, &checker, seed);
    EXPECT_EQ((*launch)->Run(), Launch::State::kFinished);
    checker.Finish();
    std::memcpy(results_.data(), buffer.bytes() + 4 * kThreads, 4 * kThreads);
    return "";
  }

  // Within one wave, a collective that is taken for a barrier is a warning.
  bool FoundRace() const {
    return std::ranges::count(sink_.Kinds(Severity::kError), "kernel-race") !=
           0;
  }

  const Options options_ = {.threads = 1};
  Memory memory_{options_};
  Machine machine_{options_};
  CollectingSink sink_;
  std::vector<uint32_t> results_ = std::vector<uint32_t>(kThreads);
};

TEST_F(MachineTest, DivergentLanesOfAWaveOf64HaveOneRendezvous) {
  std::vector<uint32_t> expected(kThreads);
  for (uint32_t t = 0; t < kThreads; ++t) {
    expected[t] = 63 * 64 / 2 + t / 64 * 64 * 64 + (t ^ 32);
  }
  for (uint64_t seed = 0; seed < 20; ++seed) {
    ASSERT_EQ(Run(kMadeUp, {.block = {kThreads}},
                  seed == 0 ? std::nullopt : std::optional(seed)),
              "");
    EXPECT_EQ(results_, expected) << "seed " << seed;
  }
  EXPECT_FALSE(FoundRace());
}

TEST_F(MachineTest, TheSameKernelRacesWithWavesOf32) {
  Chip narrow = kMadeUp;
  narrow.waves = WaveWidth(32);
  ASSERT_EQ(Run(narrow, {.block = {kThreads}}), "");
  EXPECT_TRUE(FoundRace());
}

TEST_F(MachineTest, TakesItsLimitsFromTheChip) {
  EXPECT_THAT(Run(kMadeUp, {.grid = {10}}), HasSubstr("and 9 x 1 x 1"));
  EXPECT_THAT(Run(kMadeUp, {.block = {32, 9}}), HasSubstr("the limit is 256"));
  // Six waves fit, and each block has two.
  EXPECT_THAT(
      Run(kMadeUp, {.grid = {4}, .block = {kThreads}, .cooperative = true}),
      HasSubstr("more than the 3 blocks"));
}

}  // namespace
}  // namespace mgpu::sim
