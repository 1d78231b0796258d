#include "sim/device/device.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "sim/cpp/front_end.h"
#include "sim/device/chips.h"
#include "sim/ptx/front_end.h"
#include "support/format.h"

namespace mgpu::sim {

Result<std::unique_ptr<Device>> Device::Create(
    const BackendContext& context, const ObserverFactory& observer_factory) {
  MGPU_ASSIGN_OR_RETURN(Plan plan, Plan::For(context.options));
  MGPU_ASSIGN_OR_RETURN(
      const auto chips,
      ptx::ChipChoice::Make(kNvidiaChips, context.options.chip));
  std::unique_ptr<ScheduleLog> log;
  if (!context.options.schedule_log.empty()) {
    MGPU_ASSIGN_OR_RETURN(log, ScheduleLog::Open(context.options.schedule_log));
  }
  return std::unique_ptr<Device>(new Device(context, chips, std::move(plan),
                                            std::move(log), observer_factory));
}

Device::Device(const BackendContext& context, const ptx::ChipChoice& chips,
               Plan plan, std::unique_ptr<ScheduleLog> log,
               const ObserverFactory& factory)
    : process_(getpid()),
      options_(context.options),
      chip_(chips.fallback()),
      rules_(RulesOf(options_.profile)),
      log_(std::move(log)),
      memory_(options_),
      machine_(options_, log_ ? log_->kernel_output() : stdout),
      engine_(context, memory_, std::move(plan), log_.get(), factory),
      streams_(engine_, options_.devices, rules_.null_stream_blocks) {
  // One line for each format. PTX takes whatever is left, so it stays last.
  front_ends_.push_back(MakeCppFrontEnd(chip_));
  front_ends_.push_back(ptx::MakePtxFrontEnd(chips, machine_, memory_));
}

Result<std::unique_ptr<Module>> Device::LoadModule(const ModuleImage& image,
                                                   int ordinal) {
  for (const std::unique_ptr<FrontEnd>& front_end : front_ends_) {
    if (front_end->Recognizes(image)) return front_end->Load(image, ordinal);
  }
  return Fail(Kind::kUnsupported, "no front end recognizes the module");
}

std::string Device::Describe() const {
  return Format("simulated {} with {} MiB, on {} threads",
                options_.chip.empty() ? chip_.name : options_.chip,
                options_.device_memory >> 20, ThreadCount(options_));
}

Result<Device::Lock> Device::Enter() {
  if (engine_.HeldByThisThread()) {
    return Fail(Kind::kUnsupported,
                "a call from inside a kernel or a signal handler");
  }
  return Lock(engine_);
}

Device::Lock Device::Exit() {
  // After a fork, the queued work and the host-shared pages are the parent's.
  if (getpid() != process_ || engine_.HeldByThisThread()) return {};
  Lock lock(engine_);
  engine_.Exit();
  return lock;
}

}  // namespace mgpu::sim
