// Every form of ldmatrix, stmatrix and movmatrix through sm_90.

#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "conformance/hardware/kernel_text.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

constexpr int kTileBytes = 2048;

GeneratedKernel TwoWarps(std::string_view instruction) {
  GeneratedKernel test;
  test.name = Format("matrix_move/{}", instruction);
  test.threads = 64;
  test.input = Inputs(test.name).Random(kTileBytes / 4);
  test.output.resize(kTileBytes / 4);
  return test;
}

GeneratedKernel MoveCase(bool store, int matrices, std::string_view transpose,
                         std::string_view space) {
  const std::string instruction =
      Format("{}matrix.sync.aligned.m8n8.x{}{}{}.b16", store ? "st" : "ld",
             matrices, transpose, space);
  GeneratedKernel test = TwoWarps(instruction);
  const Fragment f('f', "b16", matrices);
  // Each thread names a row of its own, in a scrambled order.
  std::string body = f.Declare() + FillTile(kTileBytes) + R"(
mul.lo.u32 %r0, %tid0, 37;
rem.u32 %r0, %r0, 127;
mad.lo.u32 %r0, %r0, 16, %tile;
cvt.u64.u32 %x1, %r0;
cvta.shared.u64 %x1, %x1;
)" + ThreadAddress("%x0", store ? "%in" : "%out", 4 * matrices);
  const std::string_view row = space.empty() ? "[%x1+16]" : "[%r0+16]";
  if (store) {
    body += f.Load("%x0", 0) +
            Format("{} {}, {};\n", instruction, row, f.List()) +
            DumpTile(kTileBytes);
  } else {
    body +=
        Format("{} {}, {};\n", instruction, f.List(), row) + f.Store("%x0", 0);
  }
  test.image = KernelText(test, body, kTileBytes);
  return test;
}

GeneratedKernel TransposeCase() {
  constexpr std::string_view kInstruction =
      "movmatrix.sync.aligned.m8n8.trans.b16";
  GeneratedKernel test = TwoWarps(kInstruction);
  test.image = KernelText(
      test, ThreadAddress("%x0", "%in", 4) + ThreadAddress("%x1", "%out", 4) +
                Format("ld.global.b32 %r0, [%x0];\n{} %r0, %r0;\n"
                       "st.global.b32 [%x1], %r0;\n",
                       kInstruction));
  return test;
}

}  // namespace

std::vector<GeneratedKernel> MatrixMoveCases() {
  std::vector<GeneratedKernel> cases = {TransposeCase()};
  for (const bool store : {false, true}) {
    for (const int matrices : {1, 2, 4}) {
      for (const std::string_view transpose : {"", ".trans"}) {
        for (const std::string_view space : {"", ".shared", ".shared::cta"}) {
          cases.push_back(MoveCase(store, matrices, transpose, space));
        }
      }
    }
  }
  return cases;
}

}  // namespace mgpu::recorded
