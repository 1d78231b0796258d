// Wrappers for MLIR's async runtime, which make each task of `async.execute` a
// thread of its own, whichever thread of the pool runs it.

#include <cstdint>
#include <memory>

#include "tools/shims/hooks/hooks.h"
#include "tools/shims/hooks/synchronization.h"

namespace mgpu::hooks {
namespace {

using Resume = void (*)(void*);

// A task that is suspended, or has yet to start. Its address stands for all
// that came before.
struct Task {
  void* handle;
  Resume resume;
  const void* awaited;  // A token, a value, a group or null.
};

void Run(void* suspended) {
  const std::unique_ptr<Task> task(static_cast<Task*>(suspended));
  // It may run in the middle of another, whose clock `task` stands for too.
  const void* const interrupted = &task->resume;
  Release(interrupted);
  mgpuNoteHostSync(MGPU_HOST_SWITCH, nullptr);
  Acquire(task.get());
  if (task->awaited != nullptr) Acquire(task->awaited);
  task->resume(task->handle);
  mgpuNoteHostSync(MGPU_HOST_SWITCH, nullptr);
  Acquire(interrupted);
}

// Makes `resume(handle)` a task that follows this moment and `awaited`.
void Suspend(void*& handle, Resume& resume, const void* awaited,
             const void* caller) {
  if (!FollowTasks(caller)) return;
  handle = new Task{handle, resume, awaited};
  resume = Run;
  Release(handle);
}

}  // namespace

MGPU_HOOK void mlirAsyncRuntimeExecute(void* handle, Resume resume) {
  static const auto hidden = MGPU_HIDDEN(mlirAsyncRuntimeExecute);
  Suspend(handle, resume, nullptr, MGPU_CALLER);
  hidden(handle, resume);
}

#define MGPU_COMPLETION_HOOK(name)                \
  MGPU_HOOK void name(void* object) {             \
    static const auto hidden = MGPU_HIDDEN(name); \
    Release(object);                              \
    hidden(object);                               \
  }

#define MGPU_AWAIT_HOOKS(name)                                                 \
  MGPU_HOOK void name(void* object) {                                          \
    static const auto hidden = MGPU_HIDDEN(name);                              \
    hidden(object);                                                            \
    Acquire(object);                                                           \
  }                                                                            \
  MGPU_HOOK void name##AndExecute(void* object, void* handle, Resume resume) { \
    static const auto hidden = MGPU_HIDDEN(name##AndExecute);                  \
    Suspend(handle, resume, object, MGPU_CALLER);                              \
    hidden(object, handle, resume);                                            \
  }

MGPU_COMPLETION_HOOK(mlirAsyncRuntimeEmplaceToken)
MGPU_COMPLETION_HOOK(mlirAsyncRuntimeEmplaceValue)
MGPU_COMPLETION_HOOK(mlirAsyncRuntimeSetTokenError)
MGPU_COMPLETION_HOOK(mlirAsyncRuntimeSetValueError)
MGPU_AWAIT_HOOKS(mlirAsyncRuntimeAwaitToken)
MGPU_AWAIT_HOOKS(mlirAsyncRuntimeAwaitValue)
MGPU_AWAIT_HOOKS(mlirAsyncRuntimeAwaitAllInGroup)

// A token's waiters run in order, so this one has passed the token's clock on
// before the group counts the token as ready.
MGPU_HOOK int64_t mlirAsyncRuntimeAddTokenToGroup(void* token, void* group) {
  static const auto hidden = MGPU_HIDDEN(mlirAsyncRuntimeAddTokenToGroup);
  static const auto await = MGPU_HIDDEN(mlirAsyncRuntimeAwaitTokenAndExecute);
  void* handle = group;
  Resume resume = [](void* group) { Release(group); };
  Suspend(handle, resume, token, MGPU_CALLER);
  await(token, handle, resume);
  return hidden(token, group);
}

}  // namespace mgpu::hooks
