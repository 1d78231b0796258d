#include "runtime/call.h"

#include <atomic>

namespace mgpu {

const Call& CurrentCall() {
  static constexpr Call kNone;
  static constinit std::atomic<uint64_t> numbered = 0;
  Call* call = CallScope::innermost_;
  if (call == nullptr) return kNone;
  if (call->number == 0)
    call->number = numbered.fetch_add(1, std::memory_order_relaxed) + 1;
  return *call;
}

}  // namespace mgpu
