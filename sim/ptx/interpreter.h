// Runs PTX kernels.
//
//   Interpreter interpreter(options);
//   auto program = interpreter.Compile(parsed_module);  // Shared by loads.
//   auto module = LoadedModule::Load(program, memory, device, call);
//   auto kernel = program->FindKernel("saxpy");
//   auto launch = interpreter.Prepare(*module, **kernel, config, call);
//   (*launch)->Start(view, observer, seed);
//   while ((*launch)->Run() == Launch::State::kRunnable) {}

#ifndef MGPU_SIM_PTX_INTERPRETER_H_
#define MGPU_SIM_PTX_INTERPRETER_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/kernel/observer.h"
#include "sim/memory/memory.h"
#include "sim/ptx/loaded_module.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/program.h"

namespace mgpu::sim::exec {

struct Machine;

class Launch {
 public:
  enum class State {
    kFinished,
    kFaulted,   // Abandoned; `finding()` says why.
    kRunnable,  // The quantum is over.
    // It seems to wait for a write by someone else, and yet it may end by
    // itself, as a loop with a timeout does. Let others go first.
    kPolling,
    // Proven to do nothing until someone else writes memory that it reads, of
    // which some is visible to the host. This quantum changed no memory.
    kParkedOnHost,
    // The same, with only device memory. `finding()` describes the deadlock
    // that this is if nobody will.
    kParkedOnDevice,
  };

  // An unfinished launch is abandoned.
  virtual ~Launch() = default;

  // The copied arguments, in whatever layout the kernel has.
  virtual std::span<const std::byte> arguments() const { return {}; }

  // Comes once, before `Run`. `view` and `observer`, which may be null, must
  // stay valid until the launch has finished, faulted or been destroyed. With a
  // seed, blocks and warps run in a random order.
  virtual void Start(const MemoryView& view, LaunchObserver* observer,
                     std::optional<uint64_t> seed) = 0;

  // Runs one quantum, counted in instructions: a few milliseconds. With one
  // worker, the same calls give the same results. Must not be called again
  // after kFinished or kFaulted.
  virtual State Run() = 0;

  // Whether a block ended in the last quantum.
  virtual bool ended_blocks() const { return true; }
  // Between two quanta: where the threads that have started stand.
  virtual std::vector<Note> DescribeThreads() const { return {}; }

  // The text of its first note ends with `kernel "name"`.
  virtual const Finding& finding() const = 0;
};

// Only one of its launches may be started, run or destroyed at a time. It
// outlives them.
class Interpreter {
 public:
  // Takes the number of threads and the vector instructions from `options`.
  // Threads start when a launch first has work for them. Kernels print to
  // `output`.
  explicit Interpreter(const Options& options, std::FILE* output = stdout);
  ~Interpreter();

  // Cheap: kernels are decoded when they are first launched. Fails with
  // kUnsupported if the processor lacks the vector instructions that the
  // options demand. Thread-safe.
  Result<std::shared_ptr<const Program>> Compile(
      std::shared_ptr<const ptx::Module> module) const;

  // Checks `config` against the device's limits and the kernel's own, and
  // copies the arguments. Fails with kInvalidArgument for what a driver would
  // refuse, and with kUnsupported if the kernel can reach an instruction or an
  // extern that is not built. `kernel` is of `module`'s program. Thread-safe.
  Result<std::unique_ptr<Launch>> Prepare(
      std::shared_ptr<const LoadedModule> module, const Kernel& kernel,
      const LaunchConfig& config, const Call& call);

 private:
  const Simd simd_;
  const std::unique_ptr<Machine> machine_;
};

// Checks what does not depend on a kernel: the sizes of the grid, the block,
// the cluster and the dynamic shared memory. Fails with kInvalidArgument.
Status CheckLaunchLimits(const LaunchConfig& config);

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_INTERPRETER_H_
