#include "conformance/hardware/cases.h"

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "conformance/hardware/inputs.h"
#include "tools/diff/diff.h"
#include "tools/diff/instruction_suite.h"

namespace mgpu::recorded {
namespace {

namespace diff = tools::diff;
using Role = diff::Argument::Role;

diff::Case ToCase(const GeneratedKernel& kernel) {
  diff::Case launch = {
      .image = kernel.image,
      .jit = false,
      .kernel = "run",
      .grid = {static_cast<uint32_t>(kernel.blocks), 1, 1},
      .block = {static_cast<uint32_t>(kernel.threads), 1, 1},
      .cluster = static_cast<uint32_t>(kernel.cluster),
      .arguments = {{.role = Role::kInput, .bytes = Bytes(kernel.input)},
                    {.role = Role::kBuffer, .bytes = Bytes(kernel.output)}}};
  if (kernel.tensor) {
    launch.arguments.push_back(
        {.role = kernel.map_by_value ? Role::kValue : Role::kInput,
         .tensor = kernel.tensor});
  }
  return launch;
}

}  // namespace

diff::Suite AllCases(const std::string& builds) {
  const diff::DiffOptions defaults;
  diff::Suite suite = diff::InstructionSuite(defaults.rows, defaults.seed);
  for (const auto make : {MmaCases, WmmaCases, WgmmaCases, MatrixMoveCases,
                          AsyncCopyCases, TensorCopyCases}) {
    for (GeneratedKernel& made : make()) {
      const auto kernel = std::make_shared<GeneratedKernel>(std::move(made));
      suite.push_back({kernel->name, [kernel] { return ToCase(*kernel); }});
    }
  }
  const diff::Suite compiled = CudaCases(builds);
  suite.insert(suite.end(), compiled.begin(), compiled.end());
  return suite;
}

}  // namespace mgpu::recorded
