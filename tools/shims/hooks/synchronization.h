// Tells libmgpu.so how threads synchronize, in a program where all of that is
// seen.

#ifndef MGPU_TOOLS_SHIMS_HOOKS_SYNCHRONIZATION_H_
#define MGPU_TOOLS_SHIMS_HOOKS_SYNCHRONIZATION_H_

namespace mgpu::hooks {

// A thread is about to start. Threads are followed if all the process's code is
// instrumented or the system's, and uses no way of waiting that has no hook.
// Once that has failed, they never are. Returns whether they are.
bool FollowThreads();

// The same for a task of `async.execute`, which `code` starts. It must have
// been built by `mgpu run`, and synchronize through MLIR's runtime alone.
bool FollowTasks(const void* code);

// These do nothing unless threads or tasks are followed.
void Release(const void* object);
void Acquire(const void* object);

// Whether `code` is in libmgpu.so, whose locks order nothing for the program.
bool IsMgpu(const void* code);

}  // namespace mgpu::hooks

#endif  // MGPU_TOOLS_SHIMS_HOOKS_SYNCHRONIZATION_H_
