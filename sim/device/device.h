// The simulated device, which every front door in sim/api shares.

#ifndef MGPU_SIM_DEVICE_DEVICE_H_
#define MGPU_SIM_DEVICE_DEVICE_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/device/profile.h"
#include "sim/kernel/chip.h"
#include "sim/kernel/module.h"
#include "sim/machine/machine.h"
#include "sim/memory/memory.h"
#include "sim/ptx/chip_choice.h"
#include "sim/stream/engine.h"
#include "sim/stream/observer.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "sim/stream/stream.h"
#include "sim/stream/streams.h"

namespace mgpu::sim {

// It stands for all `Options::devices` GPUs, which share one address space and
// are told apart by their ordinals. It deals in objects: `Stream`, `Event`,
// `Module` and `Function`. The caller owns those, gives the program handles for
// them, and drops them before the device. Findings name `CurrentCall()`. A call
// that fails has no effect.
//
// A launch, copy or fill becomes a `Work` on its stream (sim/stream/streams.h).
// The scheduler runs it, now or later, and the observer checks it.
class Device {
 public:
  using Lock = std::unique_lock<Engine>;

  // Starts no thread and reserves no memory. `observer_factory` makes whoever
  // is to watch the program, and may be empty. Fails with kInvalidArgument if
  // the options' chip is unknown, their replay token is damaged or their
  // schedule log cannot be written.
  static Result<std::unique_ptr<Device>> Create(
      const BackendContext& context, const ObserverFactory& observer_factory);

  // These need no lock, and are thread-safe.

  // One line on any one of the GPUs.
  std::string Describe() const;
  // Asks the first front end that recognizes `image`.
  Result<std::unique_ptr<Module>> LoadModule(const ModuleImage& image,
                                             int ordinal);
  void CheckHostAccess(const HostAccess& access) {
    engine_.observer().OnHostAccess(access);
  }
  // Takes the lock. Fails with kUnsupported if this thread has it already.
  Result<Lock> Enter();
  // The process is ending: runs what still can, and returns with the lock. In a
  // forked child or inside a kernel it does neither.
  Lock Exit();

  // The rest need the lock. Those that queue work or wait may drop it for a
  // while, and other threads' calls come in between.

  Streams& streams() { return streams_; }
  const Memory& memory() const { return memory_; }

  // As the methods of `Backend`, each group in the file that is named.

  // kernel_work.cc. Fails as `function.Prepare` does. A fault while the kernel
  // runs is a finding, and ends it.
  Status Launch(const Function& function, const LaunchConfig& config,
                Stream& stream);

  // transfers.cc. Host memory that is freed before the queued copy or fill runs
  // is a finding.
  Status Copy(void* to, const void* from, size_t bytes, Stream& stream);
  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              Stream& stream);

  // allocations.cc. Freeing and unregistering wait as the profile says.
  Result<void*> Allocate(uint64_t bytes, bool host_shared, int ordinal);
  Status Free(void* address, Stream& stream);
  Status Register(void* address, uint64_t bytes, int ordinal);
  Status Unregister(void* address);
  Result<void*> DeviceAddress(void* registered) const;  // Needs no lock.

 private:
  Device(const BackendContext& context, const ptx::ChipChoice& chips, Plan plan,
         std::unique_ptr<ScheduleLog> log, const ObserverFactory& factory);

  void Release(Buffer& buffer);

  const pid_t process_;
  const Options& options_;
  const Chip& chip_;
  const ProfileRules rules_;
  const std::unique_ptr<ScheduleLog> log_;
  Memory memory_;
  Machine machine_;
  std::vector<std::unique_ptr<FrontEnd>> front_ends_;
  Engine engine_;
  Streams streams_;
};

// Fails unless the program may read, or write, that much of its own memory.
Status CheckHostRange(const void* address, uint64_t bytes, bool is_write);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_DEVICE_H_
