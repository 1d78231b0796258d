#include "runtime/abi/runtime.h"

#include <pthread.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "mgpu/extensions.h"
#include "runtime/backend_factory.h"
#include "runtime/fault/faulty_backend.h"
#include "runtime/report/boundary.h"
#include "runtime/report/output.h"
#include "runtime/report/output_file.h"
#include "runtime/report/place.h"
#include "runtime/report/render.h"
#include "runtime/trace/trace_file.h"
#include "runtime/trace/tracing_backend.h"

namespace mgpu {
namespace {

constexpr char kAdviceOnFork[] =
    "A GPU and its memory do not survive fork(). Fork before the first call, "
    "or start the child with exec (in Python, use the \"spawn\" start method).";

template <typename T>
T ValueOrUsageError(Result<T> result) {
  if (!result) {
    PrintToStderr(
        Format("mgpu: error: {}\n", Printable(result.error().Text())));
    FlushAndExit(kExitUsage);
  }
  return *std::move(result);
}

Result<Options> CheckedOptions() {
  MGPU_ASSIGN_OR_RETURN(Options options, OptionsFromEnvironment());
  MGPU_RETURN_IF_ERROR(CheckOutputs(FilesOf(options)));
  return options;
}

// A library's destructors run after the `atexit` handlers, and after those of
// the libraries that use it.
[[gnu::destructor]] void FinishAtExit() {
  AtBoundary("the check at exit", Runtime::Finish);
}

}  // namespace

Runtime::Runtime() : options_(ValueOrUsageError(CheckedOptions())) {
  UseSymbolizer(options_.symbolizer);
  if (!options_.trace.empty()) {
    trace_ = std::make_unique<Trace>(
        ValueOrUsageError(TraceFile::Create(options_.trace)));
  }
  reporter_ = ValueOrUsageError(
      Reporter::Create(options_, [this](const Finding& finding) {
        if (trace_) trace_->Mark(finding);
        mgpuOnFinding(std::string(KindName(finding.kind)).c_str(),
                      Headline(finding).c_str());
      }));
}

Backend& Runtime::MakeBackend(const void* image) {
  if (is_forked_child_) {
    reporter_->Report(FindingOf(
        Fail(Kind::kUnsupported,
             "a call in a process that fork() made after its parent's first "
             "call")
            .WithAdvice(kAdviceOnFork)
            .value()));
    FlushAndExit(kExitUnsupported);  // Even if that is suppressed.
  }
  const std::lock_guard lock(making_backend_);
  if (Backend* made = backend_if_made()) return *made;
  Result<std::unique_ptr<Backend>> created =
      CreateBackend({options_, *reporter_, trace_.get()}, image);
  if (!created && created.error().kind == Kind::kUnsupported) {
    reporter_->Report(FindingOf(created.error()));
  }
  std::unique_ptr<Backend> backend = ValueOrUsageError(std::move(created));
  if (!options_.faults.empty())
    backend = WithFaults(std::move(backend), options_.faults);
  if (trace_) backend = WithTracing(std::move(backend), *trace_);
  if (!backend->IsTestDouble()) {
    pthread_atfork(nullptr, nullptr, LeaveBackendToParent);
    std::at_quick_exit(FailIfThereWasAnError);
  }
  backend_.store(backend.get(), std::memory_order_release);
  if (!options_.log) {
    unlogged_backend_.store(backend.get(), std::memory_order_release);
  }
  return *backend.release();
}

void Runtime::LeaveBackendToParent() {
  // LeakSanitizer must still be able to reach it.
  static std::atomic<Backend*> parents_backend;
  if (backend_ != nullptr) parents_backend = backend_.load();
  backend_ = unlogged_backend_ = nullptr;
  is_forked_child_ = true;
  std::atexit([] { is_exiting_child_ = true; });
}

void Runtime::Finish() {
  Backend* backend = backend_if_made();
  if (backend == nullptr) return;
  backend->Finish();
  Get().reporter_->PrintRepeats();
  // A handler that is added now runs last, after the other libraries'
  // destructors. Unlike `atexit`, this does not tie it to our own.
  if (!backend->IsTestDouble()) {
    on_exit([](int, void*) { FailIfThereWasAnError(); }, nullptr);
  }
}

void Runtime::FailIfThereWasAnError() {
  if (Get().reporter_->FailsTheProcess()) FlushAndExit(kExitFinding);
}

}  // namespace mgpu
