#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/machine/op.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

enum class VideoOp : uint8_t {
  kAdd,
  kMin,
  kMax,
  kSub,
  kAbsDiff,
  kAverage,
  kShiftLeft,
  kShiftRight,
  kSet,
  kMad,
};

// An operand's type, with the elements that its selector names, lowest first.
struct Selection {
  Integer element;
  uint8_t count = 0;
  std::array<uint8_t, 4> indices{};
};

struct Video {
  VideoOp operation;
  Selection d;
  Selection a;
  Selection b;
  Relation relation;
  std::optional<VideoOp> secondary;  // Combines the result with c.
  bool sat = false;
  bool wrap = false;
  // Of vmad.
  bool plus_one = false;
  bool negate_product = false;
  bool negate_c = false;
  int scale = 0;
};

bool IsShift(VideoOp operation) {
  return operation == VideoOp::kShiftLeft || operation == VideoOp::kShiftRight;
}

const Video& VideoOf(const X& x) {
  return *reinterpret_cast<const Video*>(x.config);
}

int64_t Apply(const Video& video, VideoOp operation, int64_t a, int64_t b) {
  const int64_t amount = video.wrap ? b & 31 : std::clamp<int64_t>(b, 0, 32);
  switch (operation) {
    case VideoOp::kMin:
      return std::min(a, b);
    case VideoOp::kMax:
      return std::max(a, b);
    case VideoOp::kSub:
      return a - b;
    case VideoOp::kAbsDiff:
      return a < b ? b - a : a - b;
    case VideoOp::kAverage:  // Halves round away from zero.
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case VideoOp::kShiftLeft:
      return static_cast<int64_t>(static_cast<uint64_t>(a) << amount);
    case VideoOp::kShiftRight:
      return a >> amount;
    case VideoOp::kSet:
      return video.relation.Holds(a <=> b) ? 1 : 0;
    default:
      return a + b;
  }
}

uint64_t Merge(uint64_t word, Integer element, int index, uint64_t value) {
  const int shift = index * element.bits;
  const uint64_t mask = LowBits(element.bits) << shift;
  return (word & ~mask) | (value << shift & mask);
}

int64_t Selected(const Selection& selection, uint64_t word, int position = 0) {
  return selection.element.Element(word, selection.indices[position]);
}

// Today's GPUs lack the scalar forms. ptxas replaces them with sequences that
// depart from the PTX manual in the corners, and these follow the GPU.

uint64_t SaturateScalar(const Video& video, int64_t value) {
  const Integer type = video.d.element;
  if (IsShift(video.operation)) {
    // A whole word is made from 34 bits, whatever the target's selector.
    const Integer word{32, type.is_signed};
    return kInt32.Element(word.Saturate(Integer{34, true}.Read(value)), 0);
  }
  if (type.bits < 32) return std::min<uint64_t>(value, type.max());
  return type.is_signed ? type.Saturate(value) : std::max<int64_t>(value, 0);
}

uint64_t Scalar(const X& x) {
  const Video& video = VideoOf(x);
  const Integer type = video.d.element;
  const int64_t exact = Apply(video, video.operation, Selected(video.a, x.a),
                              Selected(video.b, x.b));
  uint64_t result = video.sat ? SaturateScalar(video, exact) : exact;
  if (!video.secondary) {
    const int index = video.d.indices[0];
    // The upper half is taken from the result's upper half.
    return Merge(x.c, type, index,
                 type.bits == 16 ? result >> 16 * index : result);
  }
  if (*video.secondary == VideoOp::kAdd) return result + x.c;
  if (video.operation == VideoOp::kAdd || video.operation == VideoOp::kSub) {
    result = kInt32.Element(result, 0);
  }
  const uint64_t c = type.Element(x.c, 0);
  const Integer wide{64, type.is_signed};
  const bool less = wide.Read(result) < wide.Read(c);
  return less == (*video.secondary == VideoOp::kMin) ? result : c;
}

// Whole words count as signed, whatever their type.
uint64_t MultiplyAdd(const X& x) {
  const Video& video = VideoOf(x);
  const bool is_signed = video.a.element.is_signed ||
                         video.b.element.is_signed || video.negate_product ||
                         video.negate_c;
  const int64_t product = kInt32.Element(Selected(video.a, x.a), 0) *
                          kInt32.Element(Selected(video.b, x.b), 0);
  const int64_t c = kInt32.Element(x.c, 0);
  const int64_t sum = (video.negate_product ? -product : product) +
                      (video.negate_c ? -c : c) + (video.plus_one ? 1 : 0);
  const auto scaled =
      static_cast<int64_t>(Integer{64, is_signed}.Read(sum) >> video.scale);
  return video.sat ? Integer{32, is_signed}.Saturate(scaled) : scaled;
}

// Selectors index the elements of {b, a}. That of `d` says which count.
uint64_t Packed(const X& x) {
  const Video& video = VideoOf(x);
  const uint64_t both = x.b << 32 | x.a;
  uint64_t word = x.c;
  for (int i = 0; i < video.d.count; ++i) {
    const int position = video.d.indices[i];
    const int64_t exact =
        Apply(video, video.operation, Selected(video.a, both, position),
              Selected(video.b, both, position));
    const uint64_t result = video.sat ? video.d.element.Saturate(exact) : exact;
    word = video.secondary ? word + result
                           : Merge(word, video.d.element, position, result);
  }
  return word;
}

// Reads a selector such as "b2" or "h10", whose indices must be below `limit`
// bits. Without one, `fallback` applies; "" is the whole word.
void Select(Decoder& d, size_t operand, std::string_view fallback, int limit,
            Selection& selection) {
  const Operand& selected = d.Operand(operand);
  std::string_view text = fallback;
  if (selected.kind == OperandKind::kRegister && !selected.name.empty()) {
    text = selected.name;
  }
  if (text.empty()) return;
  selection.element.bits = text[0] == 'b' ? 8 : 16;
  const size_t count = text.size() - 1;
  const size_t most = fallback.empty() ? 1 : fallback.size() - 1;
  bool valid = (fallback.empty() ? text[0] == 'b' || text[0] == 'h'
                                 : text[0] == fallback[0]) &&
               (operand == 0 ? count >= 1 && count <= most : count == most);
  for (; valid && selection.count < count; ++selection.count) {
    const int index = text[count - selection.count] - '0';
    valid = index >= 0 && index * selection.element.bits < limit;
    selection.indices[selection.count] = static_cast<uint8_t>(index);
  }
  if (!valid) d.Malformed("an operand's selector does not suit it");
}

// The operand without what `Video` has taken from it.
Operand Plain(Decoder& d, size_t index) {
  Operand operand = d.Operand(index);
  if (operand.kind == OperandKind::kRegister) operand.name = {};
  operand.negated = false;
  return operand;
}

Video RequireTypes(Decoder& d, VideoOp operation) {
  const auto is_signed = [&] { return d.RequireType({kU32, kS32}) == kS32; };
  Video video{.operation = operation};
  if (operation == VideoOp::kSet) {
    video.relation = RequireRelation(d, kS32);
  } else {
    video.d.element.is_signed = is_signed();
    video.sat = d.Take("sat");
  }
  video.a.element.is_signed = is_signed();
  video.b.element.is_signed = is_signed();
  if (operation == VideoOp::kSet) video.d.element = video.a.element;
  return video;
}

void EmitVideo(Decoder& d, LaneFunction function, const Video& video,
               bool has_c) {
  d.EmitScalar(function, d.Target(Plain(d, 0), kU32),
               {d.Source(Plain(d, 1), kU32), d.Source(Plain(d, 2), kU32),
                has_c ? d.Source(Plain(d, 3), kU32) : d.Constant(0, kU32)},
               reinterpret_cast<uintptr_t>(d.Keep(video)));
}

void DecodeScalar(Decoder& d, VideoOp operation) {
  Video video = RequireTypes(d, operation);
  Select(d, 1, "", 32, video.a);
  Select(d, 2, "", 32, video.b);
  if (operation == VideoOp::kMad) {
    video.plus_one = d.Take("po");
    if (const auto scale = d.TakeOneOf({"shr7", "shr15"})) {
      video.scale = *scale == 0 ? 7 : 15;
    }
    video.negate_product = d.Operand(1).negated != d.Operand(2).negated;
    video.negate_c = d.Operand(3).negated;
    EmitVideo(d, MultiplyAdd, video, /*has_c=*/true);
    return;
  }
  if (IsShift(operation)) {
    video.wrap = d.RequireOneOf({"clamp", "wrap"}) == 1;
  }
  Select(d, 0, "", 32, video.d);
  if (const auto secondary = d.TakeOneOf({"add", "min", "max"})) {
    video.secondary = static_cast<VideoOp>(*secondary);
  }
  EmitVideo(d, Scalar, video, video.secondary || video.d.count != 0);
}

void DecodePacked(Decoder& d, VideoOp operation, bool bytes) {
  Video video = RequireTypes(d, operation);
  Select(d, 0, bytes ? "b3210" : "h10", 32, video.d);
  Select(d, 1, bytes ? "b3210" : "h10", 64, video.a);
  Select(d, 2, bytes ? "b7654" : "h32", 64, video.b);
  if (d.Take("add")) video.secondary = VideoOp::kAdd;
  EmitVideo(d, Packed, video, /*has_c=*/true);
}

template <VideoOp kOperation>
void Decode(Decoder& d) {
  const char last = d.instruction().opcode.back();
  if (last == '2' || last == '4') {
    DecodePacked(d, kOperation, last == '4');
  } else {
    DecodeScalar(d, kOperation);
  }
}

constexpr std::string_view kScalar = "selectors, .sat, .add, .min, .max, merge";
constexpr std::string_view kPacked = "selectors, masks, .sat, .add";

constexpr Opcode kOpcodes[] = {
    {"vadd", kScalar, Decode<VideoOp::kAdd>},
    {"vsub", kScalar, Decode<VideoOp::kSub>},
    {"vabsdiff", kScalar, Decode<VideoOp::kAbsDiff>},
    {"vmin", kScalar, Decode<VideoOp::kMin>},
    {"vmax", kScalar, Decode<VideoOp::kMax>},
    {"vshl", kScalar, Decode<VideoOp::kShiftLeft>},
    {"vshr", kScalar, Decode<VideoOp::kShiftRight>},
    {"vset", "selectors, .add, .min, .max, merge", Decode<VideoOp::kSet>},
    {"vmad", "selectors, negation, .po, .sat, .shr7, .shr15",
     Decode<VideoOp::kMad>},
    {"vadd2", kPacked, Decode<VideoOp::kAdd>},
    {"vadd4", kPacked, Decode<VideoOp::kAdd>},
    {"vsub2", kPacked, Decode<VideoOp::kSub>},
    {"vsub4", kPacked, Decode<VideoOp::kSub>},
    {"vavrg2", kPacked, Decode<VideoOp::kAverage>},
    {"vavrg4", kPacked, Decode<VideoOp::kAverage>},
    {"vabsdiff2", kPacked, Decode<VideoOp::kAbsDiff>},
    {"vabsdiff4", kPacked, Decode<VideoOp::kAbsDiff>},
    {"vmin2", kPacked, Decode<VideoOp::kMin>},
    {"vmin4", kPacked, Decode<VideoOp::kMin>},
    {"vmax2", kPacked, Decode<VideoOp::kMax>},
    {"vmax4", kPacked, Decode<VideoOp::kMax>},
    {"vset2", "selectors, masks, .add", Decode<VideoOp::kSet>},
    {"vset4", "selectors, masks, .add", Decode<VideoOp::kSet>},
};

}  // namespace
}  // namespace scalar

Family VideoFamily() { return {"Video", scalar::kOpcodes}; }

}  // namespace mgpu::sim::ptx
