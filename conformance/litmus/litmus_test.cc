#include "conformance/litmus/litmus.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <set>

namespace mgpu::conformance::litmus {
namespace {

TEST(LitmusTest, ASeedNamesOneProgram) {
  EXPECT_EQ(List(Generate(1, true)), List(Generate(1, true)));
  EXPECT_NE(List(Generate(1, true)), List(Generate(2, true)));
}

TEST(LitmusTest, ProgramsUseEveryActionAndLeaveSomeStampsUnordered) {
  std::set<Action> actions;
  std::set<bool> ordered;
  for (uint64_t seed = 1; seed <= 1000; ++seed) {
    const Litmus program = Generate(seed, seed % 2 == 0);
    ASSERT_LT(program.size(), size_t{kMaxSteps} / 2) << "seed " << seed;
    size_t last_stamp = 0;
    for (size_t i = 0; i < program.size(); ++i) {
      actions.insert(program[i].action);
      if (program[i].action != Action::kStamp) continue;
      if (last_stamp != 0) ordered.insert(program[i].before[last_stamp]);
      last_stamp = i;
    }
  }
  EXPECT_EQ(actions.size(), static_cast<size_t>(Action::kHostCheck) + 1);
  EXPECT_EQ(ordered, (std::set{false, true}));
}

}  // namespace
}  // namespace mgpu::conformance::litmus
