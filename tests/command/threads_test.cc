// The order between host threads, and the host's stack, in an instrumented
// program.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/command/command_fixture.h"

namespace mgpu::tools {
namespace {

class ThreadsTest : public CommandTest {
 protected:
  Outcome Order(const std::string& way,
                const std::string& program = "threads") {
    return Execute({"tests/command/" + program, way},
                   {{"MGPU_BACKEND", "sim"}});
  }
};

TEST_F(ThreadsTest, LuckOrdersNothing) {
  EXPECT_THAT(Order("nothing"), Exits(66, "error: race", "only luck"));
  EXPECT_THAT(Order("nothing_before_load"), Exits(66, "read by the host"));
  EXPECT_THAT(Order("flag_before_wait"), Exits(66, "only luck"));
  EXPECT_THAT(Order("nothing_on_one_stream"), Exits(66, "on one stream"));
}

TEST_F(ThreadsTest, EachWayOfSynchronizingOrders) {
  for (const char* way :
       {"flag", "flag_on_one_stream", "start", "join", "join_before_load",
        "mutex", "shared_mutex", "condition", "once", "static", "future",
        "semaphore", "event"}) {
    EXPECT_THAT(Order(way), Prints("")) << way;
  }
}

TEST_F(ThreadsTest, AProgramThatMayWaitUnseenIsOneLine) {
  EXPECT_THAT(Order("pipe", "threads_with_pipe"), Prints(""));
}

TEST_F(ThreadsTest, ACallThroughAHelperNamesItsCallers) {
  EXPECT_THAT(Order("nothing").err,
              ::testing::ContainsRegex(
                  "called from [^\n]*threads.cc:[0-9]+ in [^\n]*InTurn"));
}

}  // namespace
}  // namespace mgpu::tools
