#include "runtime/trace/trace.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <map>
#include <nlohmann/json.hpp>

#include "support/file.h"

namespace mgpu {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using Json = nlohmann::json;
using Role = TracedCall::Role;

Json EventsIn(const std::string& path) {
  return Json::parse(ReadTextFile(path).value()).at("traceEvents");
}

class TraceTest : public testing::Test {
 protected:
  uint64_t Make(const TracedCall& call, bool succeeds = true) {
    const CallScope scope("mgpuCall", nullptr);
    trace_.BeginCall(call);
    trace_.EndCall(call, succeeds);
    return CurrentCall().number;
  }

  void Execute(uint64_t work) {
    trace_.OperationStarted(work);
    trace_.OperationFinished(work);
  }

  std::vector<std::string> StreamSlices() const {
    std::vector<std::string> names;
    for (const Json& event : EventsIn(path_)) {
      if (event.value("cat", "") == "queued" && event["ph"] == "B")
        names.push_back(event["name"]);
    }
    return names;
  }

  // The slices that each arrow joins, found by time as a viewer does.
  std::vector<std::pair<std::string, std::string>> Arrows() const {
    Json events = EventsIn(path_);
    std::ranges::sort(events.get_ref<Json::array_t&>(), {},
                      [](const Json& event) { return event.value("ts", 0.0); });
    std::map<int, std::string> open_slice;
    std::map<int, std::string> tails;
    std::vector<std::pair<std::string, std::string>> arrows;
    for (const Json& event : events) {
      std::string& slice = open_slice[event.value("tid", 0)];
      if (event["ph"] == "B") slice = event["name"];
      if (event["ph"] == "E") slice.clear();
      if (event["ph"] == "s") tails[event["id"]] = slice;
      if (event["ph"] == "f") arrows.emplace_back(tails[event["id"]], slice);
    }
    return arrows;
  }

  const std::string path_ = testing::TempDir() + "trace.json";
  Trace trace_{TraceFile::Create(path_).value()};
};

TEST_F(TraceTest, AWaitIsDrawnWhenTheRecordedWorkHasRun) {
  const uint64_t producer = Make({Role::kWork, "producer", "stream #1"});
  Make({Role::kRecord, "record", "stream #1", 1});
  Make({Role::kStreamWait, "wait", "stream #2", 1});
  const uint64_t consumer = Make({Role::kWork, "consumer \"2\"", "stream #2"});
  EXPECT_THAT(StreamSlices(), ElementsAre());
  Execute(producer);
  Execute(consumer);
  Make({Role::kHostWait, "synchronize", "stream #2"});
  EXPECT_THAT(StreamSlices(),
              ElementsAre("producer", "record", "wait", "consumer \"2\""));
  EXPECT_THAT(Arrows(), ElementsAre(Pair("record", "wait"),
                                    Pair("consumer \"2\"", "mgpuCall")));
}

TEST_F(TraceTest, AWaitKeepsTheRecordThatItSaw) {
  const uint64_t work = Make({Role::kWork, "work", "stream #1"});
  Make({Role::kRecord, "old", "stream #1", 1});
  Make({Role::kStreamWait, "wait", "stream #2", 1});
  Make({Role::kRecord, "new", "stream #3", 1});
  Execute(work);
  EXPECT_THAT(Arrows(), ElementsAre(Pair("old", "wait")));
}

TEST_F(TraceTest, FailedWorkLeavesNoSliceAndHoldsNothingUp) {
  Make({Role::kWork, "refused", "stream #1"}, /*succeeds=*/false);
  Make({Role::kRecord, "record", "stream #1", 1});
  EXPECT_THAT(StreamSlices(), ElementsAre("record"));
}

TEST_F(TraceTest, UntimedWorkIsDrawnWhenQueued) {
  trace_.DrawWorkWhenQueued();
  Make({Role::kWork, "work", "stream #1"});
  EXPECT_THAT(StreamSlices(), ElementsAre("work"));
}

TEST_F(TraceTest, MarksFindings) {
  trace_.Mark({.kind = Kind::kRace, .subject = "on x"});
  const Json mark = EventsIn(path_).back();
  EXPECT_EQ(mark["ph"], "i");
  EXPECT_EQ(mark["name"], "race on x");
  EXPECT_EQ(mark["args"]["kind"], "race");
}

TEST_F(TraceTest, ASecondWriterGetsAFileOfItsOwn) {
  TraceFile::Create(path_).value()->Add("{}");
  EXPECT_EQ(EventsIn(path_).size(), 1);
  EXPECT_EQ(EventsIn(Format("{}.{}", path_, getpid())).size(), 2);
  TraceFile::Create(path_ + "-%p").value();
  EXPECT_EQ(EventsIn(Format("{}-{}", path_, getpid())).size(), 1);
}

TEST(TraceFileTest, StaysWholeWhenTheDiskFills) {
  const std::string path = testing::TempDir() + "full.json";
  const auto overfill = [&] {
    constexpr rlimit kLimit = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &kLimit);
    const auto file = TraceFile::Create(path).value();
    for (int i = 0; i < 10; ++i) file->Add(Format(R"({{"name":"{:300}"}})", i));
    _exit(0);
  };
  EXPECT_EXIT(overfill(), testing::ExitedWithCode(0), "cannot write the trace");
  EXPECT_EQ(EventsIn(path).size(), 3);
}

}  // namespace
}  // namespace mgpu
