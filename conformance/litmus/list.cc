#include <cstddef>
#include <string>

#include "conformance/litmus/litmus.h"

namespace mgpu::conformance::litmus {
namespace {

std::string BufferName(int buffer) {
  return (buffer < kDeviceBuffers ? "device" : "host") + std::to_string(buffer);
}

std::string Describe(const Step& step) {
  const std::string stream = "stream" + std::to_string(step.stream);
  const std::string event = "event" + std::to_string(step.event);
  const std::string to = BufferName(step.to);
  const std::string from = BufferName(step.from);
  const std::string value = std::to_string(step.value);
  switch (step.action) {
    case Action::kStore:
      return stream + ": a kernel stores " + value + " in " + to;
    case Action::kFill:
      return stream + ": fill " + to + " with " + value;
    case Action::kMix:
      return stream + ": a kernel mixes " + from + " and " + value + " into " +
             to;
    case Action::kCopy:
      return stream + ": copy " + from + " to " + to;
    case Action::kRenew:
      return stream + ": free " + to + " and allocate it again";
    case Action::kStamp:
      return stream + ": a kernel takes a ticket";
    case Action::kGate:
      return stream + ": a gate holds until the host waits";
    case Action::kRecord:
      return stream + ": record " + event;
    case Action::kWait:
      return stream + ": wait for " + event;
    case Action::kSynchronizeStream:
      return "host: synchronize " + stream;
    case Action::kSynchronizeEvent:
      return "host: synchronize " + event;
    case Action::kReplaceStream:
      return "host: destroy " + stream + " and create it again";
    case Action::kReplaceEvent:
      return "host: destroy " + event + " and create it again";
    case Action::kHostWrite:
      return "host: count up from " + value + " in " + to;
    case Action::kHostCheck:
      break;
  }
  return "host: check " + from;
}

}  // namespace

std::string List(const Litmus& program) {
  std::string text;
  for (size_t i = 0; i < program.size(); ++i) {
    text += std::to_string(i) + "\t" + Describe(program[i]) + "\n";
  }
  return text;
}

}  // namespace mgpu::conformance::litmus
