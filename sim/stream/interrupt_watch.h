// Lets the simulator say what it was doing before Ctrl-C takes effect.

#ifndef MGPU_SIM_STREAM_INTERRUPT_WATCH_H_
#define MGPU_SIM_STREAM_INTERRUPT_WATCH_H_

#include <pthread.h>
#include <semaphore.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <optional>

#include "sim/stream/fair_lock.h"

namespace mgpu::sim {

// While it is armed, SIGINT and SIGTERM wait until a thread of its own has
// called `report` once. Then each goes to the program's handler, or ends the
// process. A signal that the program ignores stays ignored.
class InterruptWatch {
 public:
  // `report` takes `lock`.
  InterruptWatch(const FairLock& lock, std::function<void(int signal)> report);
  ~InterruptWatch();

  // Call it under the lock.
  void SetArmed(bool is_armed);

 private:
  using Clock = std::chrono::steady_clock;

  template <int kSignal>
  static void Enter(int signal, siginfo_t* info, void* context,
                    struct sigaction& replaced);
  // Puts `Enter` in front of the program's handler, or takes it away.
  template <int kSignal>
  static void Intercept(bool is_armed);
  // Returns false if the signal is to be sent again later.
  bool AwaitReport(int signal);
  void Serve();
  void SendDeferred();

  const FairLock& lock_;
  const std::function<void(int)> report_;
  const pid_t process_;
  std::optional<pthread_t> thread_;
  sem_t wake_;
  std::atomic<int> caught_ = 0;  // The first signal since it was armed.
  std::atomic<bool> is_reported_ = false;
  std::atomic<Clock::time_point> caught_at_;
  // For SIGINT and SIGTERM, the thread that held the lock when the signal came,
  // and so could not wait.
  std::array<std::atomic<pid_t>, 2> deferring_ = {};
  std::atomic<bool> is_ending_ = false;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_INTERRUPT_WATCH_H_
