#include "runtime/call.h"

#include <atomic>

#include "runtime/callers.h"

namespace mgpu {

const Call& CurrentCall() {
  static constexpr Call kNone;
  static constinit std::atomic<uint64_t> numbered = 0;
  Call* call = CallScope::innermost_;
  if (call == nullptr) return kNone;
  if (call->number == 0) {
    call->number = numbered.fetch_add(1, std::memory_order_relaxed) + 1;
    call->callers = CallersOf(call->return_address, call);
  }
  return *call;
}

}  // namespace mgpu
