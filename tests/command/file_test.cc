// `mgpu run FILE.mlir`.

#include "support/file.h"

#include <csignal>

#include "support/text.h"
#include "tests/command/command_fixture.h"
#include "tools/process/files.h"

namespace mgpu::tools {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using RunFile = CommandTest;

std::string SaxpyOutput() { return ReadFile("examples/saxpy.out").value(); }

TEST_F(RunFile, AFindingNamesAndQuotesTheLinesOfHostAndKernel) {
  EXPECT_THAT(Mgpu({"run", kMissingWait}),
              Exits(66, "race on bytes [0, 32)", "missing_wait.mlir:10",
                    "missing_wait.mlir:13", "missing_wait.mlir:17",
                    "missing_wait.mlir:22", "%copied = gpu.memcpy"));
}

// Eight threads run `access`, on line 13, with `%x` from 0 to 7.
std::string WithAccess(std::string_view access, std::string_view columns) {
  return Format(R"(func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %v = arith.constant 1 : i32
  %fixed = gpu.alloc host_shared () : !rows
  %open = memref.cast %fixed : !rows to memref<?x?xi32>
  %row = memref.subview %fixed[0, 0] [1, {1}] [1, 1] : !rows to !row
  %t = gpu.wait async
  %done = gpu.launch async [%t] blocks(%i, %j, %k) in (%l = %c1, %m = %c1, %n = %c1)
      threads(%x, %y, %z) in (%a = %c8, %b = %c1, %c = %c1) {{
    %zero = arith.constant 0 : index
    {0}
    gpu.terminator
  }}
  gpu.wait [%done]
  return
}})",
                access, columns)
      .insert(0, Format("!rows = memref<4x{0}xi32> "
                        "!row = memref<{0}xi32, strided<[1]>> ",
                        columns));
}

TEST_F(RunFile, AnIndexPastItsDimensionIsOutOfBoundsInsideTheBuffer) {
  for (const char* access : {
           "memref.store %v, %fixed[%c0, %x] : !rows",
           "memref.store %v, %open[%c0, %x] : memref<?x?xi32>",
           "memref.store %v, %row[%x] : !row",
           "memref.atomic_rmw assign %v, %row[%x] : (i32, !row) -> i32",
           "affine.for %e = 0 to 4 {affine.load %fixed[0, %e*2 + 1] : !rows}",
           "vector.load %fixed[%c0, %x] : !rows, vector<1xi32>",
           "%tile = memref.subview %open[1, %x] [1, 1] [1, 1] : "
           "memref<?x?xi32> to memref<i32, strided<[], offset: ?>> "
           "memref.store %v, %tile[] : memref<i32, strided<[], offset: ?>>",
           "%tile = memref.subview %open[0, %c1] [2, %c8] [1, 2] : "
           "memref<?x?xi32> to memref<2x?xi32, strided<[?, 2], offset: ?>> "
           "%in = memref.subview %tile[1, 1] [1, 4] [1, 1] : "
           "memref<2x?xi32, strided<[?, 2], offset: ?>> to "
           "memref<4xi32, strided<[2], offset: ?>> "
           "affine.store %v, %in[2] : memref<4xi32, strided<[2], offset: ?>>",
           "%w = vector.broadcast %v : i32 to vector<8xi32> "
           "vector.store %w, %fixed[%c0, %c0] : !rows, vector<8xi32>",
           "vector.transfer_read %fixed[%c0, %c0], %v {in_bounds = [true]} "
           ": !rows, vector<8xi32>",
       }) {
    const std::string bug = Save("bug.mlir", WithAccess(access, "7"));
    EXPECT_THAT(Mgpu({"run", bug}),
                Exits(66, "out-of-bounds on index 7", "is 7", "bug.mlir:13"));
    EXPECT_THAT(Mgpu({"run", "--check", "off", bug}), Exits(0));
    EXPECT_THAT(Mgpu({"run", Save("ok.mlir", WithAccess(access, "8"))}),
                Exits(0));
  }
}

TEST_F(RunFile, IndicesAreCheckedInMappedLoopsInCalleesAndOnTheHost) {
  for (const auto& [code, actor] : {
           std::pair{
               "scf.parallel (%x) = (%c0) to (%c8) step (%c1) {"
               "memref.store %v, %rows[%c0, %x] : !rows } {mapping = "
               "[#gpu.loop_dim_map<processor = block_x, map = (d) -> (d), "
               "bound = (d) -> (d)>]}",
               "in kernel"},
           {"gpu.launch blocks(%i, %j, %k) in (%l = %c1, %m = %c1, %n = %c1) "
            "threads(%x, %y, %z) in (%a = %c8, %b = %c1, %c = %c1) {"
            "func.call @set(%rows, %x) : (!rows, index) -> () gpu.terminator }",
            "in kernel"},
           {"scf.for %x = %c0 to %c8 step %c1 {"
            "func.call @set(%rows, %x) : (!rows, index) -> () }",
            "by the host"},
       }) {
    const auto run = [&, code = code](int columns) {
      return Mgpu({"run", Save("a.mlir", Format(R"(!rows = memref<4x{}xi32>
        func.func @set(%rows: !rows, %x: index) {{
          %c0 = arith.constant 0 : index
          %v = arith.constant 1 : i32
          memref.store %v, %rows[%c0, %x] : !rows
          return
        }}
        func.func @main() {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c8 = arith.constant 8 : index
          %v = arith.constant 1 : i32
          %rows = gpu.alloc host_shared () : !rows
          {}
          return
        }})",
                                                columns, code))});
    };
    EXPECT_THAT(run(7),
                Exits(66, "out-of-bounds on index 7", actor, "a.mlir:"));
    EXPECT_THAT(run(8), Prints(""));
  }
}

TEST_F(RunFile, AVectorTransferMayPassTheEndOfItsRow) {
  const std::string text = WithAccess(
      "%w = vector.broadcast %v : i32 to vector<4xi32> "
      "%r = vector.transfer_read %fixed[%c0, %x], %v : !rows, vector<4xi32> "
      "vector.transfer_write %w, %fixed[%c1, %x] : vector<4xi32>, !rows",
      "7");
  EXPECT_THAT(Mgpu({"run", Save("a.mlir", text)}), Exits(0));
}

TEST_F(RunFile, AFlagWinsOverAVariableAndThatOverTheDefault) {
  EXPECT_THAT(Mgpu({"run", kMissingWait}, {{"MGPU_CHECK", "Warn"}}),
              Exits(0, "race"));
  EXPECT_THAT(
      Mgpu({"run", "--check", "off", kMissingWait}, {{"MGPU_CHECK", "error"}}),
      Prints(HasSubstr("( 0, 1, 2")));
}

TEST_F(RunFile, AnEarlyReadNeedsTheInstrumentation) {
  EXPECT_THAT(Mgpu({"run", "--no-instrument", "examples/early_read.mlir"}),
              Prints(HasSubstr("[0,  1,  2,  3]")));
}

TEST_F(RunFile, WarnsOfAMixedFunctionAndKeepsItsBug) {
  EXPECT_THAT(Mgpu({"run", "tests/command/programs/bug_mixed_tokens.mlir"}),
              Exits(66, "warning: function \"main\" mixes",
                    "first at tests/command/programs/bug_mixed_tokens.mlir:7",
                    "error: race"));
}

TEST_F(RunFile, TakesAFileAsAnEditorSavedItUnderAnyName) {
  const std::string text = ReadFile(kMissingWait).value();
  const std::string file =
      Save("it's \"größe\", 1.mlir",
           "\xEF\xBB\xBF// é\r\n" +
               Replace(Replace(text.substr(0, text.size() - 1), "\n", "\r\n"),
                       "  ", "\t"));
  EXPECT_THAT(Mgpu({"run", file}),
              Exits(66, file + ":18", file + ":23", "%copied = gpu.memcpy"));
}

TEST_F(RunFile, AFunctionThatLaunchesMayHaveANameThatPtxForbids) {
  const std::string text = ReadFile(kSaxpy).value();
  const std::string file = Save("a.mlir", Replace(text, "@main", "@\"1.é\""));
  EXPECT_THAT(Mgpu({"run", "--entry=1.é", file}), Prints(SaxpyOutput()));
}

TEST_F(RunFile, ReadsUtf16AsSourceAndAsSuppressions) {
  const auto save = [&](const char* name, std::string_view ascii) {
    std::string bytes = "\xFF\xFE";
    for (const char c : ascii) bytes += {c, '\0'};
    return Save(name, bytes);
  };
  const std::string file = save("a.mlir", ReadFile(kMissingWait).value());
  EXPECT_THAT(Mgpu({"run", file}), Exits(66, "22 | %copied = gpu.memcpy"));
  EXPECT_THAT(Mgpu({"run", "--suppressions", save("s", "race:*\r\n"), file}),
              Exits(0));
}

TEST_F(RunFile, KeepsTheIrAndThePtxAndRunsWhatItKept) {
  EXPECT_THAT(Mgpu({"run", "--keep", Scratch("k"), "--chip=sm_86", kSaxpy}),
              Prints(SaxpyOutput()));
  EXPECT_THAT(ReadFile(Scratch("k/saxpy.main_kernel.ptx")).value(),
              AllOf(HasSubstr(".target sm_86"), HasSubstr(".loc")));
  EXPECT_THAT(Mgpu({"run", Scratch("k/saxpy.lowered.mlir")}),
              Prints(SaxpyOutput()));
}

TEST_F(RunFile, TheChipIsASettingThatAlsoChoosesTheTarget) {
  EXPECT_THAT(
      Mgpu({"run", "--print-pipeline", kSaxpy}, {{"MGPU_CHIP", "SM_75"}}),
      Prints(HasSubstr("chip=sm_75")));
  EXPECT_THAT(
      Mgpu({"run", "--chip=sm_75", "--", "sh", "-c", "echo $MGPU_CHIP"}),
      Prints(HasSubstr("sm_75")));
  EXPECT_THAT(Mgpu({"run", "--chip=gfx90a", kSaxpy}),
              Exits(2, "not an NVIDIA chip"));
}

TEST_F(RunFile, ALaunchPastAKnownSizeIsAnError) {
  const auto run = [&](int blocks, int threads) {
    return Mgpu({"run", Save("known.mlir", Format(R"(
module attributes {{gpu.container_module}} {{
  gpu.module @kernels {{
    gpu.func @other() kernel attributes {{known_grid_size = array<i32: 1, 1, 1>}} {{
      gpu.return
    }}
    gpu.func @a.b() kernel attributes {{known_grid_size = array<i32: 2, 1, 1>,
                                       known_block_size = array<i32: 4, 2, 1>}} {{
      gpu.return
    }}
  }}
  func.func @main() {{
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %b = arith.constant {} : index
    %t = arith.constant {} : index
    gpu.launch_func @kernels::@a.b blocks in (%b, %c1, %c1) threads in (%t, %c2, %c1)
    return
  }}
}})",
                                                  blocks, threads))});
  };
  EXPECT_THAT(run(2, 4), Exits(0));
  EXPECT_THAT(run(3, 4),
              Exits(66, "known_grid_size of 2 x 1 x 1", "known.mlir:17"));
  EXPECT_THAT(run(2, 5), Exits(66, "known_block_size of 4 x 2 x 1"));
}

TEST_F(RunFile, PrintsThePipelineAndRunsNothing) {
  EXPECT_THAT(Mgpu({"run", "--print-pipeline", kMissingWait}),
              Prints(AllOf(HasSubstr("O=0"), Not(HasSubstr("canonicalize")))));
}

TEST_F(RunFile, RunsTheStockFatbinPipelineThroughTheStandIns) {
  EXPECT_THAT(
      Mgpu({"run", "--stand-ins", "--pipeline",
            "-gpu-lower-to-nvvm-pipeline='cubin-format=fatbin'", kSaxpy}),
      Prints(SaxpyOutput()));
}

TEST_F(RunFile, AnEntrysIntegerIsTheExitCode) {
  const std::string file = Save("entries.mlir", R"(
    func.func @start() -> i32 {
      %code = arith.constant 7 : i32
      return %code : i32
    }
    func.func @takes(%x: f32) { return })");
  EXPECT_THAT(Mgpu({"run", "--entry=start", file}), Exits(7));
  EXPECT_THAT(Mgpu({"run", file}),
              Exits(2, "no function \"main\"", "\"start\""));
  EXPECT_THAT(Mgpu({"run", "--entry=takes", file}), Exits(2, "(f32) -> ()"));
}

TEST_F(RunFile, AFailedAssertionShowsItsMessageAndTheSignal) {
  const Outcome outcome = Mgpu({"run", Save("assert.mlir", R"(
    func.func @main() {
      %false = arith.constant false
      cf.assert %false, "not so"
      return
    })")});
  EXPECT_THAT(outcome, Exits(134, "SIGABRT"));
  EXPECT_THAT(outcome.out, HasSubstr("not so"));
}

TEST_F(RunFile, NamesAFunctionThatNothingDefines) {
  EXPECT_THAT(Mgpu({"run", Save("declared.mlir", R"(
    func.func private @elsewhere()
    func.func @main() {
      call @elsewhere() : () -> ()
      return
    })")}),
              Exits(2, "elsewhere", "--shared-lib"));
}

TEST_F(RunFile, NamesAnOperationThatThePipelineLeaves) {
  EXPECT_THAT(Mgpu({"run", Save("left.mlir", R"(
    func.func @main() {
      emitc.call_opaque "f"() : () -> ()
      return
    })")}),
              Exits(69, "emitc.call_opaque (", "left.mlir:3)", "--pipeline"));
}

TEST_F(RunFile, SaysWhyAMemoryOperationIsLeft) {
  EXPECT_THAT(Mgpu({"run", Save("tokenless.mlir", R"(
    func.func @main() {
      %data, %done = gpu.alloc async () : memref<8xi32>
      gpu.wait [%done]
      return
    })")}),
              Exits(69, "gpu.alloc (", "exactly one token"));
}

TEST_F(RunFile, NamesNoFunctionForAKernelsAssertion) {
  const std::string file = Save("assert.mlir", R"(
    func.func @main() {
      %c1 = arith.constant 1 : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
          threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
        %holds = arith.cmpi eq, %tx, %c1 : index
        cf.assert %holds, "second"
        gpu.terminator
      }
      return
    })");
  EXPECT_THAT(Mgpu({"run", file}),
              Exits(66, "assertion `second` failed at " + file + ":7\n"));
}

TEST_F(RunFile, PassesOnMlirsOwnError) {
  const std::string file = Save("bad.mlir", "\xEF\xBB\xBF\nfunc.func @main( {");
  EXPECT_THAT(Mgpu({"run", file}), Exits(1, file + ":2:", "error: expected"));
}

TEST_F(RunFile, SaysWhenTheSyntaxIsAnotherVersions) {
  const auto run = [&](const char* mlir, const char* comma) {
    return Mgpu({"run", mlir,
                 Save("printf.mlir", Replace(R"(
      func.func @f(%x: i32) {
        gpu.printf "%d"COMMA %x : i32
        return
      })",
                                             "COMMA", comma))});
  };
  EXPECT_THAT(run("--mlir=19", ","), Exits(1, "Drop the comma"));
  EXPECT_THAT(run("--mlir=22", ""), Exits(1, "Add the comma"));
}

TEST_F(RunFile, WritesTheTimelineOfAFailedRun) {
  EXPECT_THAT(Mgpu({"run", "--html", Scratch("run.html"), kMissingWait}),
              Exits(66));
  EXPECT_THAT(ReadFile(Scratch("run.html")).value(),
              HasSubstr("%copied = gpu.memcpy"));
}

TEST_F(RunFile, WrongUsageNamesTheCause) {
  EXPECT_THAT(Mgpu({"run", "absent.mlir"}),
              Exits(2, "absent.mlir", "No such file"));
  EXPECT_THAT(Mgpu({"run", "examples"}), Exits(2, "Is a directory"));
  EXPECT_THAT(Mgpu({"run", kMgpu}), Exits(2, "-- tools/mgpu"));
  EXPECT_THAT(Mgpu({"run"}), Exits(2, "FILE.mlir"));
  EXPECT_THAT(Mgpu({"run", "--nonsense", kSaxpy}), Exits(2, "--nonsense"));
  EXPECT_THAT(Mgpu({"run", "--schedule=soon", kSaxpy}),
              Exits(2, "--schedule", "eager, lazy, random"));
  EXPECT_THAT(Mgpu({"run", kSaxpy}, {{"MGPU_PROFILE", "amd"}}),
              Exits(2, "MGPU_PROFILE", "cuda, hip, strict"));
  EXPECT_THAT(Mgpu({"run", "--entry=f", "--", "true"}), Exits(2, "--entry"));
  EXPECT_THAT(Mgpu({"run", "--report=absent/r", "--", "true"}),
              Exits(2, "absent/r", "No such file"));
  EXPECT_THAT(
      Mgpu({"run", "--suppressions", Save("s", "raec:k"), "--", "true"}),
      Exits(2, "s:1: \"raec\""));
  EXPECT_THAT(Mgpu({"test", "--timeout=nan", "--", "true"}),
              Exits(2, "--timeout is nan"));
  EXPECT_THAT(Mgpu({"run", "--mlir=99", kSaxpy}),
              Exits(69, "MLIR 99 is not installed", "apt install"));
}

TEST_F(CommandTest, AKernelThatIsCutShortIsShownAtItsLines) {
  EXPECT_THAT(Mgpu({"test", "tests/command/programs/endless.mlir"}),
              Exits(128 + SIGTERM, "unfinished-kernel", "main_kernel",
                    "and 7 more are", "12 | scf.for"));
}

TEST_F(CommandTest, TestFailsWhenAnExpectationDoesNotHold) {
  const std::string early_read = "examples/early_read";
  const auto test = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "test");
    return Mgpu(std::move(arguments));
  };
  EXPECT_THAT(test({"--expect-output", Save("a", "42\r\n"), "--", early_read}),
              Prints(""));
  EXPECT_THAT(test({"--expect-output", Save("b", "41"), "--", early_read}),
              Exits(1, "line 1", "\"41\"", "\"42\"", "run -- " + early_read));
  EXPECT_THAT(test({"--schedules=2", "--", early_read}), Exits(66));
  EXPECT_THAT(test({"--expect-finding=race", "--", early_read}),
              Exits(1, "expected race, but found none"));
  EXPECT_THAT(test({"--expect-finding=race", "--", kMisuse, "handle"}),
              Exits(66, "expected race, but found invalid-handle"));
  EXPECT_THAT(test({"--expect-finding=invalid-handle", "--expect-message=zebra",
                    "--", kMisuse, "handle"}),
              Exits(66, "does not mention \"zebra\""));
  EXPECT_THAT(test({"--expect-finding=schedule-dependent", "--", kMisuse}),
              Exits(1, "expected a schedule that fails"));
  EXPECT_THAT(test({"--", "false"}), Exits(1, "exited with 1"));
  EXPECT_THAT(test({"--expect-finding=races", kSaxpy}),
              Exits(2, "kernel-race"));
}

TEST_F(CommandTest, AnEmptyFlagMeansTheDefault) {
  EXPECT_THAT(Mgpu({"run", "--check=", "--log=", "--", kMisuse, "handle"},
                   {{"MGPU_CHECK", "off"}, {"MGPU_LOG", "wrong"}}),
              Exits(66, "invalid-handle"));
}

TEST_F(CommandTest, FailsIfItsOutputIsLost) {
  EXPECT_THAT(Execute({"sh", "-c", "exec $0 info >/dev/full", kMgpu}),
              Exits(1, "cannot write to standard output"));
}

TEST_F(CommandTest, InfoSaysWhatWasFound) {
  EXPECT_THAT(Mgpu({"info", "--mlir=19"}, {{"CUDA_HOME", "/absent"}}),
              Prints(AllOf(HasSubstr("sim"), HasSubstr("version 19"),
                           HasSubstr("the host's math library"))));
}

TEST_F(CommandTest, WorksThroughALinkToAPrefixWithAnOddName) {
  const std::string prefix = Scratch("a b,'c\":$LIB");
  const auto install = [&](const std::string& file, const char* directory) {
    ASSERT_TRUE(MakeDirectory(prefix + directory));
    ASSERT_THAT(Execute({"cp", "-L", file, prefix + directory}), Exits(0));
  };
  install(kMgpu, "/bin");
  ASSERT_TRUE(MakeSymlink(prefix + "/bin/mgpu", Scratch("link")));
  EXPECT_THAT(Execute({Scratch("link"), "run", kSaxpy}),
              Exits(69, "lib/libmgpu.so", "is missing"));
  install("libmgpu.so", "/lib");
  install("tools/shims/hooks/libmgpu_hooks.so", "/lib");
  install("tools/shims/launcher", "/libexec/mgpu");
  install("tools/shims/libmgpu_redirect.so", "/libexec/mgpu");
  EXPECT_THAT(Execute({Scratch("link"), "run", kSaxpy}), Prints(SaxpyOutput()));
  EXPECT_THAT(Execute({Scratch("link"), "run", "--", kMisuse, "handle"}),
              Exits(66));
}

}  // namespace
}  // namespace mgpu::tools
