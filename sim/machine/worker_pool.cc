#include "sim/machine/worker_pool.h"

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "runtime/report/boundary.h"

namespace mgpu::sim {
namespace {

// Waking a thread takes about this long, so it pays to stay awake as long.
constexpr std::chrono::microseconds kAwakeTime{100};

template <typename Condition>
void Await(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
           Condition condition) {
  const auto end = std::chrono::steady_clock::now() + kAwakeTime;
  while (!condition() && std::chrono::steady_clock::now() < end) continue;
  lock.lock();
  changed.wait(lock, condition);
}

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
    ++calls_;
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

void WorkerPool::Recruit(Job& job) {
  if (workers_ == 1 || recruited_) return;
  if (calls_ == 0) StartThreads();
  recruited_ = true;
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    ++calls_;
  }
  called_.notify_all();
}

void WorkerPool::Dismiss() {
  if (!recruited_) return;
  recruited_ = false;
  std::unique_lock lock(mutex_);
  job_ = nullptr;
  lock.unlock();
  Await(lock, left_, [this] { return working_ == 0; });
}

void WorkerPool::Serve(uint32_t worker) {
  for (uint64_t seen = 0;;) {
    std::unique_lock lock(mutex_, std::defer_lock);
    Await(lock, called_, [&] { return calls_ != seen; });
    if (ending_) return;
    seen = calls_;
    Job* const job = job_;
    if (job == nullptr) continue;
    ++working_;
    lock.unlock();
    job->Work(worker);
    lock.lock();
    if (--working_ == 0) left_.notify_one();
  }
}

}  // namespace mgpu::sim
