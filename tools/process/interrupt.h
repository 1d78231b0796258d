// Lets a command clean up after Ctrl-C and then die of it.

#ifndef MGPU_TOOLS_PROCESS_INTERRUPT_H_
#define MGPU_TOOLS_PROCESS_INTERRUPT_H_

namespace mgpu::tools {

struct Interrupt {
  int signal = 0;  // 0 if none has come.
  // The terminal signals a whole process group, so children have it already.
  bool from_terminal = false;
};

// From now on SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGPIPE are only noted,
// unless they were being ignored. `Run` reacts to them.
void CatchInterrupts();

// The latest of those signals. Thread-safe.
Interrupt LatestInterrupt();

// If a signal was noted, ends the process with it.
void DieIfInterrupted();

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_INTERRUPT_H_
