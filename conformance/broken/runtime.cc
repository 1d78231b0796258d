// The least of the ABI that the suite accepts, over `Slots`. The device is the
// host, and its only kernels are the suite's own.

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/broken/bugs.h"
#include "conformance/broken/slots.h"
#include "conformance/kernels/kernels.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance::broken {
namespace {

using Bytes = std::vector<std::byte>;

struct Module;

struct Function {
  Module* module;
  std::string name;
};

struct Module {
  unsigned tally_count = kernels::kFirstTally;
  bool unloaded = false;
  std::map<std::string, Function> functions;
};

thread_local std::optional<int> chosen_device;

struct Runtime {
  Stream& StreamOf(MgpuStream handle) {
    const int device = chosen_device.value_or(inherited_device);
    return handle == nullptr ? slots.NullStream(device)
                             : *reinterpret_cast<Stream*>(handle);
  }

  // Runs `work` in its turn, or at once if `overtaking`.
  void Queue(MgpuStream stream, bool overtaking, std::function<void()> work,
             std::function<void()> post_action = nullptr) {
    if (overtaking) std::exchange(work, [] {})();
    slots.Queue(StreamOf(stream),
                {[work] { return work(), true; }, std::move(post_action)});
  }

  Slots slots;
  int inherited_device = 0;
  std::deque<Module> modules;
  std::deque<Bytes> allocations;
  std::multimap<size_t, void*> freed;
  std::map<const void*, size_t> device_memory;
  std::map<const void*, size_t> registered;
};

// Gives the runtime, locked until the end of the full expression or scope.
class Locked {
 public:
  Runtime* operator->() const { return &Instance(); }

 private:
  static Runtime& Instance() {
    static auto* const runtime = new Runtime;
    return *runtime;
  }

  std::lock_guard<std::mutex> lock_{Instance().slots.mutex};
};

bool Contains(const std::map<const void*, size_t>& ranges,
              const void* address) {
  auto range = ranges.upper_bound(address);
  if (range == ranges.begin()) return false;
  --range;
  return address < static_cast<const std::byte*>(range->first) + range->second;
}

Event& EventOf(MgpuEvent handle) { return *reinterpret_cast<Event*>(handle); }

// Copies the arguments, and gives the work of one thread.
template <typename... Params, size_t... kIndex>
std::function<void()> Bind(void (*kernel)(Params...), void** params,
                           std::index_sequence<kIndex...>) {
  return std::bind_front(kernel, *static_cast<Params*>(params[kIndex])...);
}

std::function<void()> Bind(const std::string& kernel, void** params) {
  if (kernel == "store") {
    return Bind(kernels::store, params, std::make_index_sequence<3>());
  }
  if (kernel == "mix") {
    return Bind(kernels::mix, params, std::make_index_sequence<4>());
  }
  if (kernel == "stamp") {
    return Bind(kernels::stamp, params, std::make_index_sequence<2>());
  }
  return Bind(kernels::tally, params, std::make_index_sequence<1>());
}

std::function<bool()> Launch(const Function& function, unsigned threads,
                             std::vector<void*> params) {
  if (function.name == "gate") {
    return [flag = *static_cast<const unsigned**>(params[0])] {
      return __atomic_load_n(flag, __ATOMIC_ACQUIRE) != 0;
    };
  }
  return [&function, threads, params,
          thread = Bind(function.name, params.data())]() mutable {
    Module& module = *function.module;
    if (module.unloaded && Has(Bug::kUnloadCancelsKernels)) return true;
    if (Has(Bug::kArgumentsAreReadLate)) {
      thread = Bind(function.name, params.data());
    }
    kernels::tally_count = module.tally_count;
    for (unsigned i = 0; i < threads; ++i) {
      kernels::host_thread = i;
      thread();
    }
    module.tally_count = kernels::tally_count;
    return true;
  };
}

}  // namespace
}  // namespace mgpu::conformance::broken

using mgpu::conformance::Bug;
using mgpu::conformance::broken::Bytes;
using mgpu::conformance::broken::chosen_device;
using mgpu::conformance::broken::Contains;
using mgpu::conformance::broken::EventOf;
using mgpu::conformance::broken::Function;
using mgpu::conformance::broken::Has;
using mgpu::conformance::broken::Locked;
using mgpu::conformance::broken::Module;

MgpuModule mgpuModuleLoad(const void*, size_t) {
  const Locked runtime;
  const bool reuse = Has(Bug::kGlobalsSurviveAReload) &&
                     !runtime->modules.empty() &&
                     std::exchange(runtime->modules.back().unloaded, false);
  if (!reuse) runtime->modules.emplace_back();
  return reinterpret_cast<MgpuModule>(&runtime->modules.back());
}

void mgpuModuleUnload(MgpuModule module) {
  const Locked runtime;
  reinterpret_cast<Module*>(module)->unloaded = true;
}

MgpuFunction mgpuModuleGetFunction(MgpuModule handle, const char* name) {
  const Locked runtime;
  auto* module = reinterpret_cast<Module*>(handle);
  return reinterpret_cast<MgpuFunction>(
      &module->functions.try_emplace(name, Function{module, name})
           .first->second);
}

void mgpuLaunchKernel(MgpuFunction function, intptr_t grid_x, intptr_t,
                      intptr_t, intptr_t block_x, intptr_t, intptr_t, int32_t,
                      MgpuStream stream, void** params, void**, size_t count) {
  const Locked runtime;
  runtime->slots.Queue(
      runtime->StreamOf(stream),
      {Launch(*reinterpret_cast<Function*>(function), grid_x * block_x,
              std::vector<void*>(params, params + count))});
}

void mgpuSetDefaultDevice(int32_t device) {
  const bool global = Has(Bug::kAChoiceMovesAllThreads);
  if (!global) chosen_device = device;
  if (global || (gettid() == getpid() && !Has(Bug::kWorkersStartOnDevice0))) {
    Locked()->inherited_device = device;
  }
}

MgpuStream mgpuStreamCreate() {
  return reinterpret_cast<MgpuStream>(&Locked()->slots.NewStream());
}

void mgpuStreamDestroy(MgpuStream stream) {
  const Locked runtime;
  runtime->slots.Destroy(runtime->StreamOf(stream));
}

void mgpuStreamSynchronize(MgpuStream stream) {
  const Locked runtime;
  runtime->slots.Synchronize(runtime->StreamOf(stream));
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  const Locked runtime;
  runtime->slots.Wait(runtime->StreamOf(stream), EventOf(event));
}

MgpuEvent mgpuEventCreate() {
  return reinterpret_cast<MgpuEvent>(&Locked()->slots.NewEvent());
}

void mgpuEventDestroy(MgpuEvent event) {
  const Locked runtime;
  EventOf(event).destroyed = true;
}

void mgpuEventSynchronize(MgpuEvent event) {
  Locked()->slots.Synchronize(EventOf(event));
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  const Locked runtime;
  runtime->slots.Record(EventOf(event), runtime->StreamOf(stream));
}

void* mgpuMemAlloc(uint64_t bytes, MgpuStream, unsigned) {
  if (bytes == 0) return nullptr;
  const Locked runtime;
  if (auto reused = runtime->freed.extract(bytes)) return reused.mapped();
  void* address = runtime->allocations.emplace_back(bytes).data();
  runtime->device_memory[address] = bytes;
  return address;
}

void mgpuMemFree(void* address, MgpuStream stream) {
  if (address == nullptr) return;
  const Locked runtime;
  runtime->Queue(
      stream, Has(Bug::kFreeComesEarly),
      [&freed = runtime->freed, bytes = runtime->device_memory[address],
       address] { freed.emplace(bytes, address); });
}

void mgpuMemcpy(void* to, const void* from, size_t bytes, MgpuStream stream) {
  const Locked runtime;
  const bool upload = Contains(runtime->device_memory, to);
  if (upload || Contains(runtime->registered, to)) {
    const bool early = upload ? Has(Bug::kUploadsReadDuringTheCall) &&
                                    Contains(runtime->registered, from)
                              : Has(Bug::kDownloadsRunDuringTheCall);
    return runtime->Queue(stream, early, [=] { std::memcpy(to, from, bytes); });
  }
  const auto staging = std::make_shared<Bytes>(bytes);
  runtime->Queue(
      stream, false, [=] { std::memcpy(staging->data(), from, bytes); },
      [=] { std::memcpy(to, staging->data(), bytes); });
}

void mgpuMemset32(void* to, unsigned value, size_t count, MgpuStream stream) {
  Locked()->Queue(stream, Has(Bug::kFillsOvertakeKernels), [=] {
    std::fill_n(static_cast<unsigned*>(to), count, value);
  });
}

void mgpuMemHostRegister(void* address, uint64_t bytes) {
  Locked()->registered[address] = bytes;
}
