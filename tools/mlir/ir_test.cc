#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/text.h"
#include "tools/mlir/generic_ir.h"
#include "tools/mlir/pipeline.h"
#include "tools/mlir/rewrite.h"
#include "tools/mlir/survey.h"

namespace mgpu::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using namespace std::string_view_literals;

constexpr char kPlainCopy[] =
    R"(    "gpu.memcpy"(%0, %1) : (memref<2xf32>, memref<2xf32>) -> () loc(#loc1))";
constexpr char kNewStream[] =
    R"(    %2 = "gpu.wait"() : () -> !gpu.async.token loc(#loc1))";
constexpr char kLocations[] = R"(
#loc1 = loc("a:b.mlir":12:3)
)";

// A module whose only function holds these lines.
Survey SurveyOf(const std::string& body) {
  return SurveyModule(R"("builtin.module"() ({
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
)" + body + R"(
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc1))" +
                      kLocations);
}

TEST(GenericIr, ReadsEachPartOfAnOperation) {
  const Operation operation =
      ParseOperation(
          R"x(  %0:2 = "a.b"(%1#0, %c) <{f = (i32) -> i1, s = "}>, ("}> {u} : )x"
          R"x((memref<?xf32, affine_map<(d) -> (d)>>, i1) -> (i8, i8) loc(#l))x")
          .value();
  EXPECT_EQ(operation.results, "%0:2");
  EXPECT_EQ(operation.name, "a.b");
  EXPECT_THAT(operation.operands, ElementsAre("%1#0", "%c"));
  EXPECT_EQ(Lookup(operation.properties, "s"), R"("}>, (")");
  EXPECT_EQ(operation.attributes, "{u}");
  EXPECT_THAT(operation.inputs,
              ElementsAre("memref<?xf32, affine_map<(d) -> (d)>>", "i1"));
  EXPECT_EQ(operation.outputs, "(i8, i8)");
  EXPECT_EQ(operation.location, "loc(#l)");
}

TEST(GenericIr, PassesOverOtherLines) {
  for (const char* line : {"", R"(#loc = loc("a":1:1))", R"(  }) {s = "x"})",
                           R"(  ^bb0(%a: i1 loc("a":1:1)):)", R"(  "open)"}) {
    EXPECT_FALSE(ParseOperation(line)) << line;
  }
}

TEST(GenericIr, LiteralsHoldEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(FromLiteral(ToLiteral(bytes)), bytes);
  EXPECT_EQ(FromLiteral(R"("a\\b\0A" rest)"), "a\\b\n");
}

TEST(Survey, ListsTheFunctionsThatHaveABody) {
  const Survey survey = SurveyModule(R"("builtin.module"() ({
  "llvm.func"() <{function_type = !llvm.func<void (ptr)>, sym_name = "free"}> ({
  }) : () -> ()
  "llvm.func"() <{function_type = !llvm.func<i32 (i32, ptr)>, sym_name = "\C3\BC"}> ({
    "llvm.unreachable"() : () -> ()
  }) : () -> ()
}) : () -> ()
{-#
  dialect_resources: { builtin: {
      "quoted key": "0x0400000001000000"
  } }
#-})");
  ASSERT_EQ(survey.functions.size(), 1U);
  EXPECT_EQ(survey.functions[0].name, "ü");
  EXPECT_THAT(survey.functions[0].parameters, ElementsAre("i32", "ptr"));
  EXPECT_THAT(survey.functions[0].results, ElementsAre("i32"));
  EXPECT_THAT(survey.Unlowered(), IsEmpty());
}

TEST(Survey, PlacesAPlainOperationAndIgnoresStrings) {
  const Function main =
      SurveyOf(R"(    "vector.print"() <{s = "!gpu.async.token"}> : () -> ()
)" + std::string(kPlainCopy))
          .functions.at(0);
  EXPECT_FALSE(main.has_tokens);
  EXPECT_EQ(Place(kLocations, main.first_plain_operation.value()),
            "a:b.mlir:12");
  EXPECT_THAT(main.results, IsEmpty());
}

TEST(Survey, TellsACapturedTokenFromATasksOwn) {
  const std::string task = R"(
    %3 = "async.execute"() ({
      %4:2 = "gpu.alloc"() : () -> (memref<f32>, !gpu.async.token)
      "gpu.wait"(TOKEN) : (!gpu.async.token) -> ()
    }) : () -> !async.token
    "gpu.wait"(%2) : (!gpu.async.token) -> ())";
  EXPECT_FALSE(SurveyOf(Replace(task, "TOKEN", "%4#1")).tokens_cross_tasks);
  EXPECT_TRUE(SurveyOf(Replace(task, "TOKEN", "%2")).tokens_cross_tasks);
}

TEST(Pipeline, RunsTheAsyncRegionPassOnlyWhereItHidesNothing) {
  const Target target = {.chip = "sm_80"};
  EXPECT_THAT(DefaultPipeline(SurveyOf(kPlainCopy), target, 22),
              HasSubstr("gpu-async-region"));
  const Survey mixed = SurveyOf(kNewStream + std::string("\n") + kPlainCopy);
  EXPECT_THAT(DefaultPipeline(mixed, target, 22),
              Not(HasSubstr("gpu-async-region")));
}

TEST(Pipeline, TakesTheChipFromTheFlagThenTheFileThenTheOperations) {
  const Survey targeted = SurveyModule(
      R"(  "gpu.module"() <{sym_name = "k", targets = [#rocdl.target, )"
      R"(#nvvm.target<chip = "sm_86", features = "+ptx71", flags = {ftz}>]}> ({)");
  const Target own = ChooseTarget(targeted, "", "").value();
  EXPECT_EQ(own.chip + own.features, "sm_86+ptx71");
  EXPECT_TRUE(own.flush_to_zero);
  const Target chosen = ChooseTarget(targeted, "SM_90", "").value();
  EXPECT_EQ(chosen.chip + chosen.features, "sm_90+ptx80");
  EXPECT_EQ(ChooseTarget(SurveyOf(kPlainCopy), "", "")->chip, "sm_80");
  EXPECT_EQ(
      ChooseTarget(SurveyOf(R"(    "nvvm.x"() : () -> ())"), "", "")->chip,
      "sm_90a");
  EXPECT_FALSE(ChooseTarget(targeted, "gfx90a", ""));
  const Survey assembly = SurveyOf(R"(    "llvm.inline_asm"() : () -> ())");
  EXPECT_EQ(ChooseTarget(assembly, "", "")->chip, "sm_80");
  const Target newest =
      ChooseTarget(assembly, "", "", /*for_simulator=*/true).value();
  EXPECT_EQ(newest.chip + newest.features, "sm_90a+ptx85");
}

TEST(Rewrite, APlainOperationStillWaitsForTheTokensThatItNames) {
  EXPECT_EQ(
      GiveTokensToPlainOperations(
          R"("gpu.dealloc"(%t, %m) : (!gpu.async.token, memref<f32>) -> () loc(#l))"),
      R"(%mgpu.begin.1 = "gpu.wait"(%t) : (!gpu.async.token) -> !gpu.async.token loc(#l)
%mgpu.end.1 = "gpu.dealloc"(%mgpu.begin.1, %m)   : (!gpu.async.token, memref<f32>) -> !gpu.async.token loc(#l)
"gpu.wait"(%mgpu.end.1) : (!gpu.async.token) -> () loc(#l))");
}

TEST(Rewrite, RenamesOnlyTheSymbolsThatAreDefined) {
  const std::string module = R"("func.func"() <{sym_name = "a b"}> ({
}) : () -> ()
"func.func"() <{sym_name = "NAME"}> ({
  "x.y"() {a = @"a b", b = @"NAME", text = "\C3\BC"} : () -> ()
}) : () -> ())";
  EXPECT_EQ(WithPortableNames(Replace(module, "NAME", R"(\C3\BC)")),
            Replace(module, "NAME", "_C3_BC"));
}

TEST(Rewrite, RenamesWholeSymbolsAndNoText) {
  const std::string module = R"("func.func"() <{sym_name = "NAME"}> ({
  "x.y"() {a = @m::@SYMBOL, b = @a.b.c, text = "me@a.b", a.b} : () -> ()
}) : () -> ())";
  EXPECT_EQ(WithPortableNames(
                Replace(Replace(module, "NAME", "a.b"), "SYMBOL", "a.b")),
            Replace(Replace(module, "NAME", "a_2Eb"), "SYMBOL", R"("a_2Eb")"));
  const std::string reserved = Replace(module, "NAME", "llvm.used");
  EXPECT_EQ(WithPortableNames(reserved), reserved);
}

TEST(SourceText, KeepsLinesAndBytecode) {
  EXPECT_EQ(CleanSource("\xEF\xBB\xBFx\r\ny\rz\x1A"), "x\r\ny\nz");
  EXPECT_EQ(CleanSource("\xFF\xFEx\0\xFC\0"sv), "xü");
  EXPECT_EQ(CleanSource("\xFE\xFF\0x"sv), "x");
  EXPECT_EQ(CleanSource("ML\xEFR\r\x1A"), "ML\xEFR\r\x1A");
}

}  // namespace
}  // namespace mgpu::tools
