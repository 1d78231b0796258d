#include "sim/ptx/lower/vector_lookup.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

// Takes a type that lanes can hold off the end of `spelling`, or gives kSame.
LaneType TakeLaneType(std::string_view& spelling) {
  using enum LaneType;
  // In the order of Type.
  // clang-format off
  constexpr LaneType kTypes[] = {
      kBool, kU8, kU16, kU32, kU64, kSame, kU8, kU16, kU32, kU64, kS8, kS16,
      kS32, kS64, kF16, kF16x2, kBf16, kBf16x2, kSame, kF32, kF64};
  // clang-format on
  static_assert(std::size(kTypes) == static_cast<size_t>(Type::kF64) + 1);
  const size_t dot = spelling.rfind('.');
  const std::optional<Type> type = ParseType(spelling.substr(dot + 1));
  if (!type || *type > Type::kF64) return kSame;
  const LaneType lane = kTypes[static_cast<size_t>(*type)];
  if (lane != kSame) spelling = spelling.substr(0, dot);
  return lane;
}

std::string Widths(const FunctionIr& ir, const Node& node) {
  const auto letter = [&ir](uint32_t id) {
    return "pwd"[static_cast<int>(ir.values[id].width)];
  };
  std::string widths(1, letter(node.outputs.front()));
  for (uint32_t id : node.inputs) widths += letter(id);
  return widths;
}

}  // namespace

const std::unordered_map<std::string_view, VectorOpcode>& VectorOpcodes() {
  using enum VectorOpcode;
  // clang-format off
  static const auto& opcodes =
      *new std::unordered_map<std::string_view, VectorOpcode>{
    {"mov", kCopy}, {"selp", kSelect}, {"not", kNot}, {"and", kAnd},
    {"or", kOr}, {"xor", kXor}, {"add", kAdd}, {"add.rn", kAdd},
    {"sub", kSubtract}, {"sub.rn", kSubtract}, {"mul", kMultiply},
    {"mul.lo", kMultiply}, {"mul.rn", kMultiply}, {"mul.hi", kMultiplyHigh},
    {"mul.wide", kMultiplyWide}, {"mad.lo", kMultiplyAdd},
    {"mad.rn", kMultiplyAdd}, {"fma.rn", kMultiplyAdd},
    {"mad.wide", kMultiplyAddWide}, {"fma.rm", kMultiplyAddDown},
    {"div", kDivide}, {"div.rn", kDivide}, {"div.full", kDivide},
    {"div.approx", kFastDivide}, {"rem", kRemainder}, {"neg", kNegate},
    {"abs", kAbsolute}, {"min", kMinimum}, {"min.NaN", kMinimum},
    {"max", kMaximum}, {"max.NaN", kMaximum}, {"shl", kShiftLeft},
    {"shr", kShiftRight}, {"shf.l.wrap", kFunnelShiftLeft},
    {"shf.r.wrap", kFunnelShiftRight}, {"bfe", kExtractBits},
    {"prmt", kPermuteBytes}, {"popc", kCountOnes}, {"clz", kCountLeadingZeros},
    {"rcp.rn", kReciprocal}, {"rcp.approx", kReciprocal},
    {"sqrt.rn", kSquareRoot}, {"sqrt.approx", kSquareRoot},
    {"rsqrt.approx", kReciprocalRoot}, {"ex2.approx", kExp2},
    {"lg2.approx", kLog2}, {"cvt", kConvert}, {"cvt.rn", kConvert},
    {"cvt.rni", kRoundEven}, {"cvt.rmi", kFloor}, {"cvt.rpi", kCeiling},
    {"cvt.rzi", kTruncate}, {"cvt.sat", kSaturate}, {"setp.eq", kEqual},
    {"setp.ne", kNotEqual}, {"setp.lt", kLess}, {"setp.lo", kLess},
    {"setp.le", kAtMost}, {"setp.ls", kAtMost}, {"setp.gt", kGreater},
    {"setp.hi", kGreater}, {"setp.ge", kAtLeast}, {"setp.hs", kAtLeast},
    {"setp.num", kOrdered}, {"setp.nan", kUnordered},
    {"setp.equ", kUnorderedOrEqual}, {"setp.neu", kUnorderedOrNotEqual},
    {"setp.ltu", kUnorderedOrLess}, {"setp.leu", kUnorderedOrAtMost},
    {"setp.gtu", kUnorderedOrGreater}, {"setp.geu", kUnorderedOrAtLeast},
    {"add.rz", kAddTowardZero}, {"fma.rz", kMultiplyAddTowardZero},
    {"copysign", kCopySign}, {"brev", kReverseBits}, {"sin.approx", kSine},
    {"cos.approx", kCosine}, {"tanh.approx", kTanh},
    // Functions of libdevice, without the f that marks single precision.
    {"__nv_ceil", kCeiling}, {"__nv_floor", kFloor}, {"__nv_trunc", kTruncate},
    {"__nv_rint", kRoundEven}, {"__nv_nearbyint", kRoundEven},
    {"__nv_fabs", kAbsolute}, {"__nv_fmax", kMaximum}, {"__nv_fmin", kMinimum},
    {"__nv_fma", kMultiplyAdd}, {"__nv_fast_fdivide", kDivide},
    {"__nv_sqrt", kSquareRoot}, {"__nv_rsqrt", kReciprocalRoot},
    {"__nv_exp", kExp}, {"__nv_fast_exp", kExp}, {"__nv_exp2", kExp2},
    {"__nv_log", kLog}, {"__nv_fast_log", kLog}, {"__nv_log2", kLog2},
    {"__nv_fast_log2", kLog2}, {"__nv_sin", kSine}, {"__nv_fast_sin", kSine},
    {"__nv_cos", kCosine}, {"__nv_fast_cos", kCosine}, {"__nv_tanh", kTanh},
  };
  // clang-format on
  return opcodes;
}

const VectorOp* FindVectorOp(const VectorOps& vectors,
                             std::string_view spelling) {
  const LaneType last = TakeLaneType(spelling);
  if (last == LaneType::kSame) return nullptr;
  const LaneType first = TakeLaneType(spelling);
  std::string stem(spelling);
  const size_t ftz = stem.find(".ftz");
  const bool flush = ftz != std::string::npos;
  if (flush) stem.erase(ftz, 4);
  const auto opcode = VectorOpcodes().find(stem);
  if (opcode == VectorOpcodes().end()) return nullptr;
  return vectors.Find(opcode->second, first == LaneType::kSame ? last : first,
                      last, flush);
}

void Vectorize(FunctionBuilder& builder, std::string_view spelling) {
  Node& node = builder.last_node();
  const VectorOp* op = FindVectorOp(*builder.kernel().code().vectors, spelling);
  if (op != nullptr && op->widths == Widths(builder.ir(), node)) {
    node.run = op->run;
  }
}

}  // namespace mgpu::sim::ptx
