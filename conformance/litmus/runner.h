// Runs litmus programs on the library under test.

#ifndef MGPU_CONFORMANCE_LITMUS_RUNNER_H_
#define MGPU_CONFORMANCE_LITMUS_RUNNER_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/litmus/litmus.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance::litmus {

class Runner {
 public:
  // Its memory serves program after program.
  explicit Runner(Program& p);
  ~Runner();

  // Returns the first result that the rules do not allow, or "".
  std::string Run(const Litmus& program);

 private:
  using Words = std::array<uint32_t, kBufferWords>;

  void Perform(const Step& step, int index);
  void Model(const Step& step);
  void OpenGates();
  uint32_t* Allocate(MgpuStream stream) const;
  std::string CheckData(const Step& step, int index) const;
  std::string CheckTickets(const Litmus& program) const;

  Program& p_;
  uint32_t* counter_;
  uint32_t* tickets_;  // For each step, as is `flags_`.
  uint32_t* flags_;
  std::array<uint32_t*, kBuffers> buffers_ = {};
  std::array<Words, kBuffers> expected_ = {};
  std::array<MgpuStream, kStreams> streams_ = {};
  std::array<MgpuEvent, kEvents> events_ = {};
  std::vector<Gate> closed_;
};

}  // namespace mgpu::conformance::litmus

#endif  // MGPU_CONFORMANCE_LITMUS_RUNNER_H_
