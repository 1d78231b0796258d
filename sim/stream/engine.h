// Lets the host's threads drive the scheduler.

#ifndef MGPU_SIM_STREAM_ENGINE_H_
#define MGPU_SIM_STREAM_ENGINE_H_

#include <pthread.h>
#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "runtime/backend.h"
#include "sim/memory/memory.h"
#include "sim/stream/fair_lock.h"
#include "sim/stream/interrupt_watch.h"
#include "sim/stream/observer.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "sim/stream/scheduler.h"
#include "sim/stream/stream.h"

namespace mgpu::sim {

// Work runs on the threads that call in, since a hand-off to another thread
// costs more than most operations. A background thread takes over only while
// work is pending and the host makes no calls.
//
// Hold the engine, as a lock, around all that it does not say otherwise of.
// What runs work lets go of the lock now and then.
class Engine final : public Simulation {
 public:
  // `observer_factory` may be empty, and `log` null.
  Engine(const BackendContext& context, Memory& memory, Plan plan,
         const ScheduleLog* log, const ObserverFactory& observer_factory);
  ~Engine();

  void lock() { lock_.Acquire(); }
  void unlock();
  bool HeldByThisThread() const { return lock_.HeldByThisThread(); }

  Observer& observer() { return *observer_; }
  FindingSink& findings() const { return context_.findings; }
  Scheduler& scheduler() { return scheduler_; }
  // Whether host memory may be gone, because `Exit` is running.
  bool exiting() const { return exiting_; }

  // Ends a call that queued work.
  void Advance();
  // Runs work, or sleeps, until none of `markers` is pending. Reports a
  // deadlock if that can never be, and then abandons the kernels that spin.
  void Wait(std::span<const Marker> markers);
  // Runs what can still run as the process ends, for a short time. Waits for
  // no work, and reports the kernels that it cuts short.
  void Exit();

  bool Locked(const std::function<void()>& work) override;
  // Runs all queued work until it ends or parks, whatever the schedule.
  void RunQueuedWork() { scheduler_.Drain(); }
  Memory& memory() override { return memory_; }

 private:
  struct Waiter {
    pid_t thread;
    std::span<const Marker> markers;
  };

  void Yield();
  void SleepUnlocked(int microseconds);
  bool NobodyCanHelp() const;
  void ReportDeadlock();
  void ReportUnfinished(std::string summary, bool only_computing);
  void NoteUnrepeatable();
  void StartBackground();
  void StopBackground();  // Without the lock.
  void RunBackground();

  const BackendContext context_;
  Memory& memory_;
  const ScheduleLog* const log_;
  FairLock lock_;
  const std::unique_ptr<Observer> observer_;
  Scheduler scheduler_;
  std::vector<const Waiter*> waiters_;  // The threads that are stalled.
  std::thread::id first_caller_;
  bool repeatable_ = true;
  bool exiting_ = false;
  bool exited_ = false;
  std::chrono::steady_clock::time_point exit_deadline_;

  std::optional<pthread_t> background_;  // Not yet joined.
  bool background_running_ = false;
  pid_t background_id_ = 0;
  std::mutex stop_mutex_;
  std::condition_variable stop_signal_;
  bool stop_ = false;

  InterruptWatch interrupts_;  // Last, since its thread uses the rest.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_ENGINE_H_
