// The simulator among the threads of somebody else's process.

#ifndef MGPU_SIM_STREAM_HOST_THREADS_H_
#define MGPU_SIM_STREAM_HOST_THREADS_H_

#include <sys/types.h>

#include <span>

namespace mgpu::sim {

// True if every thread but those in `except` has ended, or waits with no time
// limit for another thread: in a join, on a lock, or as an idle member of a
// pool. A thread that runs, sleeps or waits for input may yet make a call.
// False when in doubt, as on a system without /proc.
bool OtherThreadsWaitForever(std::span<const pid_t> except);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_HOST_THREADS_H_
