#include "sim/machine/division_watch.h"

#include <set>
#include <unordered_map>

#include "sim/machine/block.h"

namespace mgpu::sim {
namespace {

using Step = DivisionWatch::Step;

template <typename T>
bool AnyZero(Block& block, RegisterSlot slot, T bits) {
  const T* lanes = block.Read<T>(slot);
  uint32_t zeros = 0;
  for (uint32_t chunk : SetBits(block.flow().active_chunks())) {
    uint32_t here = 0;
    for (uint32_t i = 0; i < kChunkLanes; ++i) {
      here |= uint32_t{(lanes[chunk * kChunkLanes + i] & bits) == 0} << i;
    }
    zeros |= here & block.active().chunk(chunk);
  }
  return zeros != 0;
}

bool DividesByZero(Block& block, const Op& op, const DivisionWatch& watch) {
  if (watch.steps.front().kind != Step::Kind::kDivide) return false;
  const Register& divisor = block[op.b];
  if (divisor.form == Form::kUniform) {
    return (divisor.affine.base & watch.operand_bits) == 0;
  }
  return divisor.width == Width::k64
             ? AnyZero<uint64_t>(block, op.b, watch.operand_bits)
             : AnyZero<uint32_t>(block, op.b, watch.operand_bits);
}

class Poison final : public BlockExtension {
 public:
  void Take(Block& block, const Op& op, const Step& step) {
    std::vector<const Origins*> sources;
    bool any = step.kind == Step::Kind::kDivide;
    for (uint64_t id : step.sources) {
      const auto found = values_.find(id);
      sources.push_back(found != values_.end() ? &found->second : nullptr);
      any |= sources.back() != nullptr;
    }
    if (step.kind == Step::Kind::kUse) {
      if (any) Use(block, sources);
      return;
    }
    if (!any && !values_.contains(step.target)) return;
    Origins& target = values_.try_emplace(step.target, kMaxLanes).first->second;
    block.active().ForEach([&](uint32_t lane) {
      target[lane] = Result(block, op, step.kind, sources, lane);
    });
  }

 private:
  // For each lane, the division that made a value poison, or null.
  using Origins = std::vector<const Op*>;
  using Sources = std::vector<const Origins*>;

  static const Op* At(const Origins* value, uint32_t lane) {
    return value != nullptr ? (*value)[lane] : nullptr;
  }

  static const Op* First(const Sources& sources, uint32_t lane) {
    for (const Origins* source : sources) {
      if (const Op* origin = At(source, lane)) return origin;
    }
    return nullptr;
  }

  static const Op* Result(Block& block, const Op& op, Step::Kind kind,
                          const Sources& sources, uint32_t lane) {
    const uint64_t bits = op.payload_as<DivisionWatch>().operand_bits;
    const auto is_surely = [&](size_t input, uint64_t value) {
      return At(sources[input], lane) == nullptr &&
             (block.ReadLane(op.inputs[input], lane) & bits) == value;
    };
    if (kind == Step::Kind::kDivide && is_surely(1, 0)) return &op;
    if (kind == Step::Kind::kSelect && At(sources[2], lane) == nullptr) {
      return At(sources[block.ReadLane(op.c, lane) != 0 ? 0 : 1], lane);
    }
    if (kind == Step::Kind::kAnd || kind == Step::Kind::kOr) {
      const uint64_t decisive = kind == Step::Kind::kAnd ? 0 : bits;
      if (is_surely(0, decisive) || is_surely(1, decisive)) return nullptr;
    }
    return First(sources, lane);
  }

  void Use(Block& block, const Sources& sources) {
    block.active().ForEach([&](uint32_t lane) {
      const Op* division = First(sources, lane);
      if (division == nullptr || !reported_.insert(division).second) return;
      block.Report(
          *division,
          {.kind = Kind::kArithmetic,
           .severity = Severity::kWarning,
           .summary = "an integer is divided by zero, and the result is used",
           .notes = {block.Describe(*division, lane, "divided")},
           .advice = "The result is unspecified, and a compiler may assume "
                     "that the divisor is not zero. Test the divisor first."});
    });
  }

  std::unordered_map<uint64_t, Origins> values_;
  std::set<const Op*> reported_;
};

}  // namespace

const Op* RunDivisionWatch(Block& block, const Op* op) {
  const auto& watch = op->payload_as<DivisionWatch>();
  if (block.FindExtension<Poison>() == nullptr &&
      !DividesByZero(block, *op, watch)) {
    return op + 1;
  }
  auto& poison = block.Extension<Poison>();
  for (const Step& step : watch.steps) poison.Take(block, *op, step);
  return op + 1;
}

}  // namespace mgpu::sim
