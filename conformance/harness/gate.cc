#include "conformance/harness/gate.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <functional>
#include <string>
#include <thread>

namespace mgpu::conformance {
namespace {

// Tells another thread whether the one that made this is getting anywhere.
class ThreadWatch {
 public:
  ThreadWatch() { pthread_getcpuclockid(pthread_self(), &clock_); }

  // True if the thread is ready to run, and has not since the last call.
  bool IsStarved() {
    const timespec before = used_;
    clock_gettime(clock_, &used_);
    if (used_.tv_sec != before.tv_sec || used_.tv_nsec != before.tv_nsec) {
      return false;
    }
    std::string status;
    std::getline(std::ifstream(status_path_), status);
    return status.find(") R ") != std::string::npos;
  }

 private:
  std::string status_path_ =
      "/proc/self/task/" + std::to_string(gettid()) + "/stat";
  clockid_t clock_ = CLOCK_MONOTONIC;
  timespec used_ = {};
};

}  // namespace

void Gate::Open() const { std::atomic_ref(*flag_).store(1); }

bool Gate::Blocks(const std::function<void()>& call) const {
  ThreadWatch caller;
  std::atomic<bool> returned = false;
  std::thread opener([&] {
    for (int held_ms = 0; held_ms < hold_ms_ && !returned;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (!caller.IsStarved()) ++held_ms;
    }
    Open();
  });
  call();
  const bool outlasted = std::atomic_ref(*flag_).load() != 0;
  returned = true;
  opener.join();
  return outlasted;
}

}  // namespace mgpu::conformance
