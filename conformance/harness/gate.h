// Holding a stream's work back until the host lets it go.

#ifndef MGPU_CONFORMANCE_HARNESS_GATE_H_
#define MGPU_CONFORMANCE_HARNESS_GATE_H_

#include <cstdint>
#include <functional>

namespace mgpu::conformance {

// The host's side of a `gate` kernel, which spins on a flag. Nothing queued
// behind it can finish early by luck, so a missing wait shows every time. A
// call that must not wait is simply made while the gate is closed: if it waits,
// the test hangs, and fails.
class Gate {
 public:
  Gate(uint32_t* flag, int hold_ms) : flag_(flag), hold_ms_(hold_ms) {}

  void Open() const;

  // Makes `call`, and has another thread open the gate once the call has run or
  // slept for the hold time. Returns whether the call outlasted the gate, which
  // is open afterwards either way. Time in which a busy machine does not run
  // the caller is not counted.
  bool Blocks(const std::function<void()>& call) const;

 private:
  uint32_t* flag_;
  int hold_ms_;
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_GATE_H_
