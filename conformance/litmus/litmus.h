// Seeded random programs whose allowed results follow from the rules.

#ifndef MGPU_CONFORMANCE_LITMUS_LITMUS_H_
#define MGPU_CONFORMANCE_LITMUS_LITMUS_H_

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

namespace mgpu::conformance::litmus {

inline constexpr int kStreams = 4;
inline constexpr int kEvents = 3;
// The first buffers are on the device, the others in registered memory.
inline constexpr int kDeviceBuffers = 4;
inline constexpr int kBuffers = 6;
inline constexpr uint32_t kBufferWords = 48;
inline constexpr int kMaxSteps = 512;

enum class Action {
  // Queued on `stream`.
  kStore,   // A kernel sets buffer `to` to `value`.
  kFill,    // A memset does the same.
  kMix,     // A kernel mixes buffer `from` and `value` into `to`.
  kCopy,    // From `from` to `to`.
  kRenew,   // Frees the device buffer `to`, and allocates it again.
  kStamp,   // A kernel takes the next ticket.
  kGate,    // Holds the stream until the host is about to wait.
  kRecord,  // `event`.
  kWait,    // For `event`.
  // Done by the host.
  kSynchronizeStream,
  kSynchronizeEvent,
  kReplaceStream,  // Destroys `stream`, and creates another under its number.
  kReplaceEvent,
  kHostWrite,  // Makes `to` count up from `value`.
  kHostCheck,  // Compares `from` with what it must hold.
};

// Steps, by their index in the program.
using StepSet = std::bitset<kMaxSteps>;

struct Step {
  Action action;
  int stream = 0;
  int event = 0;
  int to = 0;
  int from = 0;
  uint32_t value = 0;
  StepSet before;  // For a queued step: those that the rules put before it.
};

// Steps that share a buffer are ordered, by the rules S1 to M2 alone, so the
// data is as if the steps ran one by one. Stamps are left unordered where the
// rules leave them so: any tickets that agree with `before` are allowed. At the
// end the host has waited for everything.
using Litmus = std::vector<Step>;

// The same on every machine. HIP does not allow `record_pending_events`.
Litmus Generate(uint64_t seed, bool record_pending_events);

// A numbered line for each step.
std::string List(const Litmus& program);

}  // namespace mgpu::conformance::litmus

#endif  // MGPU_CONFORMANCE_LITMUS_LITMUS_H_
