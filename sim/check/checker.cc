#include "sim/check/checker.h"

#include <map>
#include <optional>
#include <utility>

#include "sim/check/host/host_checker.h"
#include "sim/check/host/signals.h"
#include "sim/check/host/stray_accesses.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/order/order_checker.h"

namespace mgpu::sim {
namespace {

class ChecksOff final : public Observer {
 public:
  ChecksOff(const BackendContext& context, Simulation& simulation)
      : strays_(simulation.memory(), context.findings) {}

  void OnAllocated(Buffer& buffer) override {
    if (!buffer.host_visible()) host::InstallFaultHandler(strays_);
  }

 private:
  host::StrayAccesses strays_;
};

class AllChecks final : public Observer {
 public:
  AllChecks(const BackendContext& context, Simulation& simulation)
      : findings_(context.findings),
        order_(context),
        host_(order_, simulation, context.findings) {}

  void OnStreamCreated(StreamId stream, int device) override {
    order_.graph().CreateStream(stream, device);
  }
  void OnStreamDestroyed(StreamId stream) override {
    order_.graph().DestroyStream(stream);
  }
  void OnEventDestroyed(EventId event) override {
    order_.graph().DestroyEvent(event);
  }
  void OnRecord(EventId event, StreamId stream) override {
    order_.graph().Record(event, stream);
  }
  void OnStreamWait(StreamId stream, WaitScope scope) override {
    order_.graph().Wait(stream, scope);
  }
  void OnHostWaitBegin(uint64_t wait, WaitScope scope) override {
    order_.graph().BeginHostWait(wait, scope);
  }
  void OnHostWaitEnd(uint64_t wait) override {
    CatchUp();
    host_.EndHostWait(wait);
  }
  void OnAllocated(Buffer& buffer) override { host_.OnAllocated(buffer); }
  void OnFreed(Buffer& buffer) override { host_.OnFreed(buffer); }

  void OnQueued(const OperationInfo& operation) override {
    CatchUp();
    host_.OnQueued(order_.Queue(operation), operation);
  }

  exec::LaunchObserver* OnStart(const OperationInfo& operation) override {
    CatchUp();
    host_.OnStart(*order_.Start(operation.id), operation);
    // If there are more, they have heard of each other as they paused.
    if (kernels_.size() == 1) kernels_.begin()->second.NoteOverlap();
    if (operation.kind != OperationInfo::Kind::kKernel) return nullptr;
    return &kernels_
                .try_emplace(operation.id, findings_, operation.call,
                             [this] { host_.BeforeReleaseToHost(); })
                .first->second;
  }

  void OnPause(const OperationInfo& operation) override {
    if (paused_ != operation.id) CatchUp();
    paused_ = operation.id;
    if (kernels_.size() > 1) kernels_.at(operation.id).NoteOverlap();
  }

  void OnFinish(const OperationInfo& operation) override {
    if (paused_ == operation.id) paused_.reset();
    CatchUp();
    if (auto kernel = kernels_.extract(operation.id)) {
      kernel.mapped().Finish();
      Add(operation.id, kernel.mapped().TakeFootprint());
    } else {
      Add(operation.id, order_.FootprintOf(operation));
    }
    host_.OnFinish(*order_.Finish(operation.id));
  }

  void OnIdle() override {
    CatchUp();
    host_.OnIdle();
  }
  void OnHostAccess(const HostAccess& access) override {
    host_.OnHostAccess(access);
  }
  void OnExitBegin() override { host_.OnExitBegin(); }
  void OnExit() override {
    CatchUp();
    order_.Exit();
  }

 private:
  // Takes the footprint of the kernel that ran last. Its quanta count as one
  // stretch for as long as nothing else happens.
  void CatchUp() {
    if (const auto id = std::exchange(paused_, std::nullopt)) {
      Add(*id, kernels_.at(*id).TakeFootprint());
    }
  }

  void Add(OperationId id, Footprint footprint) {
    host_.OnTouches(order_.Running(id), footprint);
    order_.Add(id, std::move(footprint));
  }

  FindingSink& findings_;
  order::OrderChecker order_;
  host::HostChecker host_;
  std::map<OperationId, KernelChecker> kernels_;  // Those that are running.
  std::optional<OperationId> paused_;
};

}  // namespace

std::unique_ptr<Observer> CreateChecker(const BackendContext& context,
                                        Simulation& simulation) {
  if (context.options.check == CheckMode::kOff) {
    return std::make_unique<ChecksOff>(context, simulation);
  }
  return std::make_unique<AllChecks>(context, simulation);
}

}  // namespace mgpu::sim
