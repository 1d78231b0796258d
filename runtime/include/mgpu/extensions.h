/* What libmgpu.so exports beyond MLIR's runtime. */

#ifndef MGPU_EXTENSIONS_H_
#define MGPU_EXTENSIONS_H_

#include "mgpu/mgpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Called with each finding that has been printed, on the thread that
 * found it. It does nothing: set a debugger's breakpoint on it. */
MGPU_API void mgpuOnFinding(const char* kind, const char* message);

/* Tells the checker that the host is about to read or write `bytes` bytes at
 * `address`. `return_address` names the accessing code in reports; null means
 * the caller. Does nothing before the first other call. */
MGPU_API void mgpuCheckHostAccess(const void* address, size_t bytes,
                                  bool is_write, const void* return_address);

/* Reports `out-of-bounds` at the caller unless `index` lies within a memref's
 * `dimension`, which has `size` elements. */
MGPU_API void mgpuCheckHostIndex(int64_t index, int64_t size,
                                 int64_t dimension);

typedef enum MgpuHostSync {
  /* From now on all synchronization between the host's threads is told, so what
   * is not told does not happen. Until then all threads count as one. */
  MGPU_HOST_FOLLOW,
  /* Takes that promise back, for good. */
  MGPU_HOST_UNFOLLOW,
  /* What this thread did so far happens before later acquires of `object`. Tell
   * it just before the real release, and an acquire just after the real one. */
  MGPU_HOST_RELEASE,
  MGPU_HOST_ACQUIRE,
  /* This thread begins another task, which nothing happens before as yet. */
  MGPU_HOST_SWITCH
} MgpuHostSync;

/* Tells the checker how the host's threads synchronize. `object` is any address
 * that names a lock or the like, and is not read. */
MGPU_API void mgpuNoteHostSync(MgpuHostSync what, const void* object);

/* The backend in use: "sim", "cuda", "hip" or "mock". */
MGPU_API const char* mgpuBackendName(void);

/* Lines of text on each backend: its devices, or why it cannot be used. The
 * text is valid until the thread's next call of this function. */
MGPU_API const char* mgpuDescribeBackends(void);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* MGPU_EXTENSIONS_H_ */
