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
  EXPECT_THAT(Order("word_before_wait"), Exits(66, "only luck"));
  EXPECT_THAT(Order("nothing_on_one_stream"), Exits(66, "on one stream"));
  EXPECT_THAT(Order("fill_and_update_on_one_stream").err,
              ::testing::HasSubstr("on one stream"));
  EXPECT_THAT(Order("nothing_after_store"), Exits(66, "written by the host"));
}

TEST_F(ThreadsTest, AWaitCoversNoWorkThatMightHaveComeLater) {
  EXPECT_THAT(Order("event_alone"), Exits(66, "only luck"));
  EXPECT_THAT(Order("nothing_before_free"), Exits(66, "freed", "only luck"));
}

TEST_F(ThreadsTest, ACounterOrdersNothing) {
  EXPECT_THAT(Order("nothing_after_counting"), Exits(66, "only luck"));
  EXPECT_THAT(Order("nothing_but_a_counter"), Exits(66, "only luck"));
}

TEST_F(ThreadsTest, ANoteSaysWhenOperationsAreTooFarApart) {
  EXPECT_THAT(Order("nothing_for_long"),
              Exits(0, "not checked", "1,024 apart"));
}

TEST_F(ThreadsTest, EachWayOfSynchronizingOrders) {
  for (const char* way :
       {"flag", "flag_on_one_stream", "start", "join", "join_before_load",
        "mutex", "shared_mutex", "condition", "once", "static", "future",
        "semaphore", "event", "word", "join_after_store",
        "updates_on_one_stream"}) {
    EXPECT_THAT(Order(way), Prints("")) << way;
  }
}

TEST_F(ThreadsTest, AProgramThatMayWaitUnseenIsOneLine) {
  const auto passes = Exits(0, "not checked: the order between host threads");
  EXPECT_THAT(Order("pipe", "threads_with_pipe"), passes);
  EXPECT_THAT(Order("word", "threads_with_assembly"), passes);
  EXPECT_THAT(Order("word", "threads_with_uninstrumented"), passes);
}

TEST_F(ThreadsTest, ACallThroughAHelperNamesItsCallers) {
  EXPECT_THAT(Order("nothing").err,
              ::testing::ContainsRegex(
                  "called from [^\n]*threads.cc:[0-9]+ in [^\n]*InTurn"));
}

}  // namespace
}  // namespace mgpu::tools
