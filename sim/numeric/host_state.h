// Keeps the simulator's arithmetic apart from the host program's.

#ifndef MGPU_SIM_NUMERIC_HOST_STATE_H_
#define MGPU_SIM_NUMERIC_HOST_STATE_H_

#include <cerrno>
#include <cfenv>

namespace mgpu::numeric {

// While it lives, its thread rounds to nearest, keeps subnormal numbers and
// traps nothing. Then the thread's modes, flags and `errno` are as they were.
class HostStateGuard {
 public:
  HostStateGuard() : errno_(errno) {
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~HostStateGuard() {
    std::fesetenv(&environment_);
    errno = errno_;
  }
  HostStateGuard(const HostStateGuard&) = delete;
  HostStateGuard& operator=(const HostStateGuard&) = delete;

 private:
  int errno_;
  std::fenv_t environment_;
};

}  // namespace mgpu::numeric

#endif  // MGPU_SIM_NUMERIC_HOST_STATE_H_
