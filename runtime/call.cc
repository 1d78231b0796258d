#include "runtime/call.h"

#include <atomic>

namespace mgpu {
namespace {

constinit thread_local Call current_call;
constinit std::atomic<uint64_t> calls_made = 0;

}  // namespace

const Call& CurrentCall() { return current_call; }

CallScope::CallScope(const char* function, const void* return_address)
    : outer_(current_call) {
  current_call = {calls_made.fetch_add(1, std::memory_order_relaxed) + 1,
                  function, return_address};
}

CallScope::~CallScope() { current_call = outer_; }

}  // namespace mgpu
