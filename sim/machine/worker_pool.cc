#include "sim/machine/worker_pool.h"

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/report/boundary.h"

namespace mgpu::sim {
namespace {

// Waking a thread takes about this long, so it pays to stay awake as long.
constexpr std::chrono::microseconds kAwakeTime{50};

template <typename Condition>
void Await(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
           Condition condition) {
  const auto end = std::chrono::steady_clock::now() + kAwakeTime;
  while (!condition() && std::chrono::steady_clock::now() < end) continue;
  lock.lock();
  changed.wait(lock, condition);
}

}  // namespace

int64_t ThreadNanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
    wanted_ = workers_;
  }
  called_.notify_all();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

void WorkerPool::StartThreads() {
  for (uint32_t worker = 1; worker < workers_; ++worker) {
    const std::optional thread =
        StartOwnThread("mgpu-worker", [this, worker] { Serve(worker); });
    if (!thread) return;  // Those that did start are enough.
    threads_.push_back(*thread);
  }
}

void WorkerPool::Recruit(Job& job, uint32_t helpers) {
  if (!std::exchange(started_, true)) StartThreads();
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    wanted_ = helpers;
  }
  for (uint32_t i = 0; i < helpers; ++i) called_.notify_one();
}

int64_t WorkerPool::Dismiss() {
  std::unique_lock lock(mutex_);
  wanted_ = 0;
  lock.unlock();
  Await(lock, left_, [this] { return working_ == 0; });
  return std::exchange(nanoseconds_, 0);
}

void WorkerPool::Serve(uint32_t worker) {
  for (int64_t counted = ThreadNanoseconds();;) {
    std::unique_lock lock(mutex_, std::defer_lock);
    Await(lock, called_, [this] { return wanted_ != 0; });
    if (ending_) return;
    Job& job = *job_;
    --wanted_;
    ++working_;
    lock.unlock();
    job.Work(worker);
    const int64_t now = ThreadNanoseconds();
    lock.lock();
    nanoseconds_ += now - std::exchange(counted, now);
    if (--working_ == 0) left_.notify_one();
  }
}

}  // namespace mgpu::sim
