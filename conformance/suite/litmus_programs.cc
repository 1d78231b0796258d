// Runs as many generated programs as the command line asks for.

#include <cstdint>
#include <string>

#include "conformance/harness/program.h"
#include "conformance/harness/settings.h"
#include "conformance/harness/test.h"
#include "conformance/litmus/litmus.h"
#include "conformance/litmus/runner.h"

namespace mgpu::conformance {
namespace {

CONFORMANCE_TEST(Litmus, GeneratedProgramsGiveAllowedResults) {
  const Settings& settings = p.device().settings;
  litmus::Runner runner(p);
  for (int i = 0; i < settings.litmus_programs; ++i) {
    const uint64_t seed = settings.litmus_seed + i;
    const std::string name =
        "the program of --litmus=1 --litmus-seed=" + std::to_string(seed);
    ReportProgress(name);
    const litmus::Litmus program =
        litmus::Generate(seed, /*record_pending_events=*/!p.IsHip());
    const std::string violation = runner.Run(program);
    if (!violation.empty()) {
      FAIL() << violation << ", in " << name << ":\n" << List(program);
    }
  }
  Observe("programs", std::to_string(settings.litmus_programs));
}

}  // namespace
}  // namespace mgpu::conformance
