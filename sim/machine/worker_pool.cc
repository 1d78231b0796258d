#include "sim/machine/worker_pool.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>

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
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::StartThreads() {
  // The program's signals are for its own threads.
  sigset_t blocked;
  sigset_t old;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &old);
  try {
    while (threads_.size() + 1 < workers_) {
      threads_.emplace_back(&WorkerPool::Serve, this, threads_.size() + 1);
    }
  } catch (const std::system_error&) {
    threads_.shrink_to_fit();  // Those that did start are enough.
  }
  pthread_sigmask(SIG_SETMASK, &old, nullptr);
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
  pthread_setname_np(pthread_self(), "mgpu-worker");
  for (uint64_t seen = 0;;) {
    std::unique_lock lock(mutex_, std::defer_lock);
    Await(lock, called_, [&] { return calls_ != seen; });
    if (ending_) return;
    seen = calls_;
    Job* const job = job_;
    if (job == nullptr) continue;
    ++working_;
    lock.unlock();
    AtBoundary("mgpu-worker", [&] { job->Work(worker); });
    lock.lock();
    if (--working_ == 0) left_.notify_one();
  }
}

}  // namespace mgpu::sim
