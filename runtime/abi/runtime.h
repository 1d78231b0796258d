// What the C ABI keeps for the life of the process.

#ifndef MGPU_RUNTIME_ABI_RUNTIME_H_
#define MGPU_RUNTIME_ABI_RUNTIME_H_

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/report/reporter.h"
#include "runtime/trace/trace.h"

namespace mgpu {

// Made by the first call and never destroyed. A wrong setting, or a backend
// that cannot be had, ends the process. Thread-safe.
class Runtime {
 public:
  static Runtime& Get() {
    static Runtime& runtime = *new Runtime;
    return runtime;
  }

  // Null until a call has needed it.
  static Backend* backend_if_made() {
    return backend_.load(std::memory_order_acquire);
  }

  // The same, but always null if calls are logged.
  static Backend* unlogged_backend() {
    return unlogged_backend_.load(std::memory_order_acquire);
  }

  // Lets the backend and the reporter have their last word. It does nothing in
  // a process that was forked after the backend was made.
  static void Finish();

  // `image` is as for `CreateBackend`.
  Backend& backend(const void* image = nullptr) {
    Backend* made = backend_if_made();
    return made != nullptr ? *made : MakeBackend(image);
  }
  const Options& options() const { return options_; }
  Reporter& reporter() { return *reporter_; }

 private:
  Runtime();

  Backend& MakeBackend(const void* image);

  static inline constinit std::atomic<Backend*> backend_ = nullptr;
  static inline constinit std::atomic<Backend*> unlogged_backend_ = nullptr;

  const Options options_;
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<Reporter> reporter_;
  std::mutex making_backend_;
  pid_t owner_ = 0;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_ABI_RUNTIME_H_
