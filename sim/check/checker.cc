#include "sim/check/checker.h"

#include "sim/check/host/host_checker.h"
#include "sim/check/host/signals.h"
#include "sim/check/host/stray_accesses.h"
#include "sim/check/order/order_checker.h"
#include "sim/check/shadow/initialized_bytes.h"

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

// The order checker hears of streams and operations, and runs a kernel checker
// for each launch. The host checker listens to it, and hears of the rest. Only
// a free goes to both.
class AllChecks final : public order::OrderChecker {
 public:
  AllChecks(const BackendContext& context, Simulation& simulation)
      : OrderChecker(context), host_(*this, simulation, context.findings) {}

  void OnAllocated(Buffer& buffer) override {
    if (buffer.kind() == BufferKind::kHostShared) {
      buffer.Attached<InitializedBytes>().WatchHost(buffer);
    }
    host_.OnAllocated(buffer);
  }
  void OnFreed(Buffer& buffer) override {
    OrderChecker::OnFreed(buffer);
    host_.OnFreed(buffer);
  }
  void OnHostAccess(const HostAccess& access) override {
    host_.OnHostAccess(access);
  }
  void OnExitBegin() override { host_.OnExitBegin(); }

 private:
  host::HostChecker host_;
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
