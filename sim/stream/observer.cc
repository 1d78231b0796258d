#include "sim/stream/observer.h"

#include "runtime/format.h"

namespace mgpu::sim {
namespace {

bool OnHost(const MemoryRange& range) {
  return range.buffer == nullptr ||
         range.buffer->kind() == BufferKind::kRegistered;
}

}  // namespace

std::string DescribeStream(StreamId stream) {
  if (stream > 0) return Format("stream #{}", stream);
  if (stream == 0) return "the null stream";
  return Format("the null stream of device {}", -stream);
}

std::string OperationInfo::Describe() const {
  switch (kind) {
    case Kind::kKernel:
      return "kernel " + Quote(kernel_name);
    case Kind::kFill:
      return "a fill";
    case Kind::kFree:
      return "a free";
    case Kind::kCopy:
      break;
  }
  if (OnHost(*read)) {
    return OnHost(*written) ? "a copy on the host" : "a copy to the device";
  }
  return OnHost(*written) ? "a copy to the host" : "a copy on the device";
}

}  // namespace mgpu::sim
