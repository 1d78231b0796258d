// A launch as a stream's work.

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sim/device/device.h"
#include "sim/kernel/launch.h"
#include "sim/stream/work.h"

namespace mgpu::sim {
namespace {

class KernelWork final : public Work, private FindingSink {
 public:
  KernelWork(const Function& function, std::unique_ptr<Launch> launch,
             Memory& memory, FindingSink& findings)
      : function_(function.shared_from_this()),
        findings_(findings),
        view_(memory, launch->arguments()),
        launch_(std::move(launch)) {
    operation.kernel_name = function.name();
    operation.arguments = launch_->arguments();
  }

  void Start(LaunchObserver* observer, std::optional<uint64_t> seed) override {
    if (observer != nullptr) launch_->ReportTo(*this);
    launch_->Start(view_, observer, seed);
  }

  Progress Run() override {
    switch (launch_->Run()) {
      case Launch::State::kRunnable:
        return launch_->ended_blocks() ? Progress::kBusy : Progress::kLooping;
      case Launch::State::kPolling:
        return Progress::kPolling;
      case Launch::State::kParkedOnHost:
        return Progress::kParkedOnHost;
      case Launch::State::kParkedOnDevice:
        return Progress::kParkedOnDevice;
      case Launch::State::kFaulted:
        Report(launch_->finding());
        break;
      case Launch::State::kFinished:
        break;
    }
    return Progress::kFinished;
  }

  void Abandon() override {
    operation.arguments = {};
    launch_.reset();
  }

  KernelLocation SpinLocation() const override {
    const Finding& deadlock = launch_->finding();
    return deadlock.notes.empty() ? KernelLocation()
                                  : deadlock.notes.front().in_kernel;
  }

  std::string ExplainSpin() const override { return launch_->finding().advice; }

  std::vector<Note> DescribeThreads() const override {
    return launch_->DescribeThreads();
  }

 private:
  void Report(const Finding& found) override {
    // At exit, what is left of the host's memory may have led the kernel
    // astray.
    if (view_.found_copy()) return;
    Finding finding = found;
    finding.notes.front().actor.stream = operation.stream;
    findings_.Report(finding);
  }

  const std::shared_ptr<const Function> function_;
  FindingSink& findings_;
  const MemoryView view_;
  std::unique_ptr<Launch> launch_;
};

}  // namespace

Status Device::Launch(const Function& function, const LaunchConfig& config,
                      Stream& stream) {
  MGPU_ASSIGN_OR_RETURN(auto launch, function.Prepare(config));
  streams_.Queue(
      stream, std::make_unique<KernelWork>(function, std::move(launch), memory_,
                                           engine_.findings()));
  return {};
}

}  // namespace mgpu::sim
