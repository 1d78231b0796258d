#include "sim/stream/observer.h"

#include "support/format.h"

namespace mgpu::sim {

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
  if (read->on_host()) {
    return written->on_host() ? "a copy on the host" : "a copy to the device";
  }
  return written->on_host() ? "a copy to the host" : "a copy on the device";
}

}  // namespace mgpu::sim
