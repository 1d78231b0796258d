// Lets the simulator say what it was doing before Ctrl-C takes effect.

#ifndef MGPU_SIM_STREAM_INTERRUPT_WATCH_H_
#define MGPU_SIM_STREAM_INTERRUPT_WATCH_H_

#include <pthread.h>
#include <semaphore.h>
#include <sys/types.h>

#include <atomic>
#include <functional>
#include <optional>

namespace mgpu::sim {

// While it is armed, the first SIGINT and the first SIGTERM wait until a thread
// of its own has called `report`. Then they go to the program's handler, or end
// the process. A signal that the program ignores stays ignored.
class InterruptWatch {
 public:
  explicit InterruptWatch(std::function<void(int signal)> report);
  ~InterruptWatch();

  // One thread at a time may call it. Disarming passes a waiting signal on.
  void SetArmed(bool is_armed);

 private:
  static void Hold(int signal);
  void Serve();
  void PassOn();

  const std::function<void(int)> report_;
  const pid_t process_;
  std::optional<pthread_t> thread_;
  sem_t wake_;
  std::atomic<int> held_ = 0;
  std::atomic<bool> is_ending_ = false;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_INTERRUPT_WATCH_H_
