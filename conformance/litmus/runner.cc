#include "conformance/litmus/runner.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/kernels/kernels.h"
#include "conformance/litmus/litmus.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance::litmus {

Runner::Runner(Program& p)
    : p_(p),
      counter_(p.DeviceWords()),
      tickets_(p.RegisteredWords(kMaxSteps)),
      flags_(p.RegisteredWords(kMaxSteps)) {
  for (int i = 0; i < kBuffers; ++i) {
    buffers_[i] = i < kDeviceBuffers ? Allocate(nullptr)
                                     : p.RegisteredWords(kBufferWords);
  }
}

Runner::~Runner() {
  MgpuStream stream = p_.NewStream();
  for (int i = 0; i < kDeviceBuffers; ++i) p_.Free(buffers_[i], stream);
}

std::string Runner::Run(const Litmus& program) {
  std::fill_n(flags_, program.size(), 0);
  for (MgpuStream& stream : streams_) stream = p_.NewStream();
  for (MgpuEvent& event : events_) event = p_.NewEvent();
  std::string violation;
  for (int i = 0; i < std::ssize(program); ++i) {
    Perform(program[i], i);
    Model(program[i]);
    if (violation.empty()) violation = CheckData(program[i], i);
  }
  for (MgpuStream stream : streams_) p_.Destroy(stream);
  for (MgpuEvent event : events_) p_.Destroy(event);
  return violation.empty() ? CheckTickets(program) : violation;
}

// Gates open before any call that may wait, whatever it waits for: hardware
// promises no progress for one stream while another is held.
void Runner::Perform(const Step& step, int index) {
  MgpuStream& stream = streams_[step.stream];
  MgpuEvent& event = events_[step.event];
  uint32_t*& to = buffers_[step.to];
  switch (step.action) {
    case Action::kStore:
      return p_.Store(to, step.value, stream, kBufferWords);
    case Action::kFill:
      return p_.abi().Memset32(to, step.value, kBufferWords, stream);
    case Action::kMix:
      return p_.Mix(to, buffers_[step.from], step.value, stream, kBufferWords);
    case Action::kCopy:
      return p_.Copy(to, buffers_[step.from], stream, kBufferWords);
    case Action::kRenew:
      OpenGates();
      p_.Free(to, stream);
      to = Allocate(stream);
      return;
    case Action::kStamp:
      return p_.Stamp(counter_, &tickets_[index], stream);
    case Action::kGate:
      return closed_.push_back(p_.Close(stream, &flags_[index]));
    case Action::kRecord:
      return p_.Record(event, stream);
    case Action::kWait:
      return p_.Wait(stream, event);
    case Action::kSynchronizeStream:
      OpenGates();
      return p_.Synchronize(stream);
    case Action::kSynchronizeEvent:
      OpenGates();
      return p_.Synchronize(event);
    case Action::kReplaceStream:
      if (p_.IsHip()) OpenGates();
      p_.Destroy(stream);
      stream = p_.NewStream();
      return;
    case Action::kReplaceEvent:
      p_.Destroy(event);
      event = p_.NewEvent();
      return;
    case Action::kHostWrite:
      return std::iota(to, to + kBufferWords, step.value);
    case Action::kHostCheck:
      return;
  }
}

void Runner::Model(const Step& step) {
  Words& to = expected_[step.to];
  const Words& from = expected_[step.from];
  if (step.action == Action::kStore || step.action == Action::kFill) {
    to.fill(step.value);
  } else if (step.action == Action::kHostWrite) {
    std::iota(to.begin(), to.end(), step.value);
  } else if (step.action == Action::kCopy) {
    to = from;
  } else if (step.action == Action::kMix) {
    for (uint32_t i = 0; i < kBufferWords; ++i) {
      to[i] = kernels::Mixed(to[i], from[i], step.value);
    }
  }
}

// The newest first, which gives work the best chance to overtake what it must
// not.
void Runner::OpenGates() {
  for (; !closed_.empty(); closed_.pop_back()) closed_.back().Open();
}

uint32_t* Runner::Allocate(MgpuStream stream) const {
  return static_cast<uint32_t*>(
      p_.abi().MemAlloc(sizeof(Words), stream, /*host_shared=*/false));
}

std::string Runner::CheckData(const Step& step, int index) const {
  if (step.action != Action::kHostCheck) return "";
  const Words& expected = expected_[step.from];
  const auto [wanted, got] =
      std::mismatch(expected.begin(), expected.end(), buffers_[step.from]);
  if (wanted == expected.end()) return "";
  return "Step " + std::to_string(index) + " found " + std::to_string(*got) +
         " in word " + std::to_string(wanted - expected.begin()) + ", not " +
         std::to_string(*wanted);
}

std::string Runner::CheckTickets(const Litmus& program) const {
  std::vector<int> stamps;
  for (int later = 0; later < std::ssize(program); ++later) {
    if (program[later].action != Action::kStamp) continue;
    for (const int earlier : stamps) {
      if (program[later].before[earlier]
              ? tickets_[earlier] >= tickets_[later]
              : tickets_[earlier] == tickets_[later]) {
        return "Step " + std::to_string(earlier) + " took ticket " +
               std::to_string(tickets_[earlier]) + ", and step " +
               std::to_string(later) + " ticket " +
               std::to_string(tickets_[later]);
      }
    }
    stamps.push_back(later);
  }
  return "";
}

}  // namespace mgpu::conformance::litmus
