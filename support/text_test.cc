#include "support/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/format.h"

namespace mgpu {
namespace {

using ::testing::ElementsAre;

TEST(TextTest, LinesEndInAnyWay) {
  EXPECT_THAT(Lines("a\nb\r\nc\r\rd"), ElementsAre("a", "b", "c", "", "d"));
  EXPECT_THAT(Lines("a\n"), ElementsAre("a"));
  EXPECT_THAT(Lines(""), ElementsAre());
}

TEST(TextTest, SplitKeepsEmptyPieces) {
  EXPECT_THAT(Split(",a,", ','), ElementsAre("", "a", ""));
  EXPECT_EQ(Join(Split(",a,", ','), "+"), "+a+");
}

TEST(TextTest, DemanglesOnlyMangledNames) {
  EXPECT_EQ(Demangle("_Z5scalePfi"), "scale(float*, int)");
  EXPECT_EQ(Demangle("f"), "f");  // As a mangled type this would be "float".
  EXPECT_EQ(Demangle("_Znonsense"), "_Znonsense");
}

TEST(TextTest, QuotingKeepsUtf8AndEscapesTheRest) {
  EXPECT_EQ(Quote("é\"\\\n\033"), R"("é\"\\\x0a\x1b")");
  EXPECT_EQ(Printable("a\"\n\t\033[0m"), "a\"\n\t\\x1b[0m");
  EXPECT_EQ(Printable("\xC3"), "\\xc3");
  EXPECT_EQ(Printable("\xED\xA0\x80"), "\\xed\\xa0\\x80");  // A surrogate.
  EXPECT_EQ(Printable("\xF0\x9F\x99\x82"), "\xF0\x9F\x99\x82");
}

}  // namespace
}  // namespace mgpu
