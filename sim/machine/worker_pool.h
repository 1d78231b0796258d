// Threads that help the caller with a job, once it proves long enough.

#ifndef MGPU_SIM_MACHINE_WORKER_POOL_H_
#define MGPU_SIM_MACHINE_WORKER_POOL_H_

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

namespace mgpu::sim {

// The CPU time that the calling thread has used.
int64_t ThreadNanoseconds();

// One thread at a time may use it.
class WorkerPool {
 public:
  class Job {
   public:
    virtual void Work(uint32_t worker) = 0;

   protected:
    ~Job() = default;
  };

  // `workers` counts the caller, which is worker 0.
  explicit WorkerPool(uint32_t workers) : workers_(workers) {}
  ~WorkerPool();

  uint32_t workers() const { return workers_; }

  // Lets up to `helpers` call `job.Work`, if they wake before `Dismiss`. The
  // job must not depend on any of them. Starts the threads the first time.
  void Recruit(Job& job, uint32_t helpers);
  // Returns when no helper is in the job. Gives the CPU nanoseconds that those
  // who came have used, also on waiting for it.
  int64_t Dismiss();

 private:
  void StartThreads();
  void Serve(uint32_t worker);

  const uint32_t workers_;
  std::vector<pthread_t> threads_;
  bool started_ = false;

  std::mutex mutex_;
  std::condition_variable called_;
  std::condition_variable left_;
  Job* job_ = nullptr;
  bool ending_ = false;
  int64_t nanoseconds_ = 0;
  // Written under the mutex, and read without it by those who wait a moment.
  std::atomic<uint32_t> wanted_ = 0;
  std::atomic<uint32_t> working_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_WORKER_POOL_H_
