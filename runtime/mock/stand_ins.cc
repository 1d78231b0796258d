#include "runtime/mock/stand_ins.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "mgpu/mgpu.h"
#include "runtime/result.h"

namespace mgpu::mock {
namespace {

struct State {
  std::mutex mutex;
  std::map<std::string, void*> functions;
  std::set<void*> allocations;
};

State& Shared() {
  static auto* const state = new State;
  return *state;
}

}  // namespace

// Small numbers, which read well in a failed expectation.
void* NewHandle() {
  static constinit std::atomic<uintptr_t> last = 0;
  return reinterpret_cast<void*>(last += 0x100);
}

MgpuFunction FunctionNamed(const char* name) {
  const std::lock_guard lock(Shared().mutex);
  void*& function = Shared().functions[name];
  if (function == nullptr) function = NewHandle();
  return static_cast<MgpuFunction>(function);
}

Result<void*> Allocate(uint64_t bytes) {
  void* address = std::calloc(bytes, 1);
  if (address == nullptr) {
    return Fail(Kind::kOutOfMemory, "the host has no {} bytes", bytes);
  }
  const std::lock_guard lock(Shared().mutex);
  Shared().allocations.insert(address);
  return address;
}

Status Free(void* address) {
  const std::lock_guard lock(Shared().mutex);
  if (Shared().allocations.erase(address) != 0) std::free(address);
  return {};
}

}  // namespace mgpu::mock
