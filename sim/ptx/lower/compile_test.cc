#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "sim/ptx/testing/snippet.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kRegisters = 6;
constexpr std::array<char, kRegisters> kNames = {'a', 'b', 'c', 'd', 'e', 'f'};

// A program with any flow of control, irreducible loops included, and a naive
// model of it that runs one thread at a time.
class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed), steps_(4 + Below(40)) {
    for (Step& step : steps_) {
      step = {static_cast<Action>(Below(kActions)),
              Below(kRegisters),
              Below(kRegisters),
              Below(kRegisters),
              Below(steps_.size() + 1),
              Below(4) == 0};
    }
  }

  // %r counts the branches taken, and ends them at 30. Half of the registers
  // start uniform.
  std::string Ptx() const {
    std::string text =
        "mov.u32 %r, 0; mov.u32 %a, %tid.x; mov.u32 %b, %tid.y; mov.u32 %c, %t;"
        "mov.u32 %d, 1; mov.u32 %e, 2; mov.u32 %f, 3;\n";
    for (size_t i = 0; i < steps_.size(); ++i)
      text += Format("L{}: {}\n", i, Spell(steps_[i]));
    text += Format("L{}:", steps_.size());
    for (uint32_t i = 0; i < kRegisters; i += 2) {
      text += Format("mad.lo.u32 %r, %r, 31, %{};", kNames[i]);
    }
    return text;
  }

  uint32_t Model(uint32_t t, uint32_t row_length) const {
    std::array<uint32_t, kRegisters> r = {
        t % row_length, t / row_length, t, 1, 2, 3};
    uint32_t branches = 0;
    for (size_t next = 0; next < steps_.size();) {
      const Step& s = steps_[next++];
      if (s.action >= kBranch) {
        if (r[s.a] < r[s.b] && branches < 30) next = s.number;
        ++branches;
      } else if (!s.guarded || r[s.b] % 2 != 0) {
        const uint32_t values[] = {r[s.a],
                                   r[s.a],
                                   s.number,
                                   r[s.a] + r[s.b],
                                   r[s.a] * r[s.b],
                                   r[s.a] ^ r[s.b],
                                   r[s.a] & s.number,
                                   r[s.a] >> s.number % 5,
                                   r[s.a] < r[s.b] ? r[s.b] - r[s.a] : 7};
        r[s.d] = values[s.action];
      }
    }
    for (uint32_t i = 0; i < kRegisters; i += 2)
      branches = branches * 31 + r[i];
    return branches;
  }

 private:
  // Copies and branches come twice, since they are what the compiler works on.
  enum Action {
    kCopy,
    kOtherCopy,
    kConstant,
    kAdd,
    kMultiply,
    kXor,
    kMask,
    kShift,
    kCall,
    kBranch,
    kOtherBranch,
    kActions,
  };
  struct Step {
    Action action;
    uint32_t d, a, b, number;
    bool guarded;
  };

  static std::string Spell(const Step& s) {
    const char d = kNames[s.d];
    const char a = kNames[s.a];
    const char b = kNames[s.b];
    if (s.action >= kBranch) {
      return Format(
          "setp.lt.u32 %p, %{}, %{}; setp.lt.u32 %q, %r, 30; and.pred %p, %p, "
          "%q;"
          "add.u32 %r, %r, 1; @%p bra L{};",
          a, b, s.number);
    }
    const std::string spellings[] = {
        Format("mov.u32 %{}, %{};", d, a),
        Format("mov.b32 %{}, %{};", d, a),
        Format("mov.u32 %{}, {};", d, s.number),
        Format("add.u32 %{}, %{}, %{};", d, a, b),
        Format("mul.lo.u32 %{}, %{}, %{};", d, a, b),
        Format("xor.b32 %{}, %{}, %{};", d, a, b),
        Format("and.b32 %{}, %{}, {};", d, a, s.number),
        Format("shr.u32 %{}, %{}, {};", d, a, s.number % 5),
        Format("call (%{}), gap, (%{}, %{});", d, a, b)};
    if (!s.guarded) return spellings[s.action];
    return Format(
        "{{ .reg .b32 %bit; and.b32 %bit, %{}, 1; setp.ne.u32 %p, %bit, 0; }} "
        "@%p {}",
        b, spellings[s.action]);
  }

  uint32_t Below(size_t limit) { return random_() % limit; }

  std::mt19937 random_;
  std::vector<Step> steps_;
};

TEST(Compile, RandomProgramsAgreeWithANaiveModel) {
  constexpr char kGap[] =
      R"(.func (.reg .b32 %r) gap(.reg .b32 %a, .reg .b32 %b) {
      .reg .pred %p; mov.u32 %r, 7; setp.ge.u32 %p, %a, %b; @%p ret; sub.u32 %r, %b, %a; })";
  for (uint32_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
    const RandomProgram program(seed);
    const uint32_t row_length = seed % 2 == 0 ? 16 : 13;
    ExpectResults(
        {.body = program.Ptx(), .block = {row_length, 6}, .declarations = kGap},
        [&](uint32_t t) { return program.Model(t, row_length); });
  }
}

TEST(Compile, LoopsMayNestWithoutLimit) {
  constexpr int kDepth = 300;
  std::string body;
  for (int i = 0; i < kDepth; ++i) body += Format("L{}: add.u32 %r, %r, 1;", i);
  for (int i = kDepth; i-- > 0;) {
    body += Format("setp.lt.u32 %p, %r, {}; @%p bra L{};",
                   i == 0 ? 2 * kDepth : 0, i);
  }
  ExpectResults({body}, [](uint32_t) { return 2 * kDepth; });
}

}  // namespace
}  // namespace mgpu::sim::ptx
