#include "runtime/finding.h"

#include "support/format.h"

namespace mgpu {

std::string DescribeStream(int64_t stream) {
  if (stream > 0) return Format("stream #{}", stream);
  if (stream == 0) return "the null stream";
  return Format("the null stream of device {}", -stream);
}

}  // namespace mgpu
