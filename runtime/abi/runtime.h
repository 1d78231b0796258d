// What the C ABI keeps for the life of the process.

#ifndef MGPU_RUNTIME_ABI_RUNTIME_H_
#define MGPU_RUNTIME_ABI_RUNTIME_H_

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

  // Lets the backend and the reporter have their last word.
  static void Finish();

  // A child that was forked after the backend was made has none, and a call
  // ends it. But the exit handlers that it inherited may still clean up.
  static bool is_exiting_child() { return is_exiting_child_; }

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
  static void LeaveBackendToParent();
  static void FailIfThereWasAnError();

  static inline constinit std::atomic<Backend*> backend_ = nullptr;
  static inline constinit std::atomic<Backend*> unlogged_backend_ = nullptr;
  static inline constinit std::atomic<bool> is_forked_child_ = false;
  static inline constinit std::atomic<bool> is_exiting_child_ = false;

  const Options options_;
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<Reporter> reporter_;
  std::mutex making_backend_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_ABI_RUNTIME_H_
