// Unwinding takes microseconds, so each thread remembers its latest stacks, and
// where their return addresses lay. If a call comes from the same place at the
// same depth, and those words have not changed, it has the same stack.

#include "runtime/callers.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <set>

namespace mgpu {
namespace {

constexpr size_t kMostCallers = 8;
using Callers = std::array<const void*, kMostCallers + 1>;

struct Stack {
  const void* return_address = nullptr;
  const void* local = nullptr;
  const void* const* callers = nullptr;
  std::array<const void* const*, kMostCallers> words = {};
};

struct Walk {
  Stack stack;
  Callers callers = {};
  size_t count = 0;
  bool is_above_call = false;
};

_Unwind_Reason_Code Visit(_Unwind_Context* frame, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(frame));
  if (!walk.is_above_call) {
    walk.is_above_call = address == walk.stack.return_address;
    return _URC_NO_REASON;
  }
  if (address == nullptr) return _URC_END_OF_STACK;
  walk.callers[walk.count] = address;
  // On x86-64 a call leaves its return address just below the caller's frame.
  walk.stack.words[walk.count] =
      reinterpret_cast<const void* const*>(_Unwind_GetCFA(frame)) - 1;
  return ++walk.count < kMostCallers ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The words may by now belong to any variable.
__attribute__((no_sanitize("address", "thread"))) bool IsUnchanged(
    const Stack& stack) {
  for (size_t i = 0; stack.callers[i] != nullptr; ++i) {
    if (*stack.words[i] != stack.callers[i]) return false;
  }
  return true;
}

const void* const* Keep(const Callers& callers) {
  static constinit std::mutex mutex;
  static auto& kept = *new std::set<Callers>;
  const std::lock_guard lock(mutex);
  return kept.insert(callers).first->data();
}

}  // namespace

const void* const* CallersOf(const void* return_address, const void* local) {
  static constinit thread_local std::array<Stack, 64> latest;
  static constinit thread_local size_t walks = 0;
  const auto known = std::ranges::find_if(latest, [&](const Stack& stack) {
    return stack.return_address == return_address && stack.local == local &&
           IsUnchanged(stack);
  });
  if (known != latest.end()) return known->callers;
  Walk walk{{return_address, local}};
  _Unwind_Backtrace(Visit, &walk);
  walk.stack.callers = Keep(walk.callers);
  latest[walks++ % latest.size()] = walk.stack;
  return walk.stack.callers;
}

}  // namespace mgpu
