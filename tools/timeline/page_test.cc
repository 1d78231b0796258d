#include "tools/timeline/page.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/file.h"
#include "tools/timeline/history.h"
#include "tools/timeline/layout.h"

namespace mgpu::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;
using Link = Layout::Link;
using enum Link::Meaning;

// The file is never rewritten: later releases must still read it.
std::string VersionOneTrace() {
  return ReadTextFile("tools/timeline/testdata/version1.json").value();
}

TEST(LayoutTest, LinksWhatOrdersStepsAndWhatDoesNot) {
  const Layout layout = LayOut({
      .steps = {{.id = 1, .lane = "a"},
                {.id = 2, .lane = "a"},
                {.id = 3, .awaits = 2, .lane = "b", .is_wait = true},
                {.id = 4,
                 .awaits = 3,
                 .lane = "host",
                 .on_host = true,
                 .is_wait = true},
                {.id = 5, .lane = "c"},
                {.id = 6, .lane = "c"}},
      .findings = {{.kind = "race", .notes = {{.step = 6}, {.step = 1}}}},
  });
  EXPECT_THAT(layout.links, UnorderedElementsAre(
                                Link{kSameLane, 0, 1}, Link{kWait, 1, 2},
                                Link{kWait, 2, 3}, Link{kQueuedAfterWait, 3, 4},
                                Link{kSameLane, 4, 5}, Link{kRace, 0, 5}));
  // The host comes first, and c takes the column that a has left.
  EXPECT_THAT(layout.column_of_row, ElementsAre(1, 1, 2, 0, 1, 1));
}

TEST(HistoryTest, ALongHistoryKeepsItsEndAndItsFindings) {
  const History whole = ReadHistory(VersionOneTrace(), 100).value();
  const History cut = ReadHistory(VersionOneTrace(), 0).value();
  EXPECT_EQ(whole.steps_left_out, 0);
  EXPECT_THAT(cut.steps, ElementsAre(Field(&Step::has_finding, true),
                                     Field(&Step::has_finding, true)));
  EXPECT_EQ(cut.steps_left_out, whole.steps.size() - 2);
  EXPECT_THAT(cut.findings, ElementsAre(Field(&TracedFinding::kind, "race")));
}

TEST(HistoryTest, RefusesOtherFilesAndLaterVersions) {
  EXPECT_THAT(ReadHistory("[1,", 1).error().message, HasSubstr("not a trace"));
  EXPECT_THAT(ReadHistory(R"({"version":1,"traceEvents":[{"cat":"call"}]})", 1)
                  .error()
                  .message,
              HasSubstr("not a trace"));
  EXPECT_EQ(ReadHistory(R"({"version":2})", 1).error().kind,
            Kind::kUnsupported);
}

TEST(PageTest, UsersTextIsNeverMarkup) {
  const std::string page = RenderTimelinePage(R"({"version":1,"traceEvents":[
      {"cat":"call","ph":"B","tid":1,"args":{"call":1,"role":"work","awaits":0,"label":"\"><x>","stream":"<x>","file":"<x>","line":1}},
      {"cat":"finding","tid":1,"name":"<x>","args":{"kind":"race","severity":"\"><x>","advice":"<x>",
       "notes":[{"text":"<x>","call":1,"kernel":{"file":"<x>","line":1}}]}}]})",
                                              "<x>")
                               .value();
  EXPECT_THAT(page, Not(HasSubstr("<x>")));
  EXPECT_THAT(page, HasSubstr("&#34;&#62;&#60;x&#62;"));
}

TEST(PageTest, AProgramWithoutCallsHasAPage) {
  EXPECT_THAT(RenderTimelinePage("", "a.mlir").value(),
              HasSubstr("queued no work"));
}

}  // namespace
}  // namespace mgpu::tools
