/* The C runtime that MLIR's `gpu` dialect lowers to.
 *
 * Any function may be called from any thread, before and after `main`. None
 * returns an error: a failure is reported as a finding
 * (docs/reference/findings.md), and a function that should have given a handle
 * or an address then gives null. docs/reference/ordering.md has the ordering
 * rules that the comments below cite. */

#ifndef MGPU_MGPU_H_
#define MGPU_MGPU_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

#define MGPU_API __attribute__((visibility("default")))

/* On a real GPU these are the vendor's own handles. A null stream is the
 * device's default stream. */
typedef struct MgpuModuleHandle* MgpuModule;
typedef struct MgpuFunctionHandle* MgpuFunction;
typedef struct MgpuStreamHandle* MgpuStream;
typedef struct MgpuEventHandle* MgpuEvent;

/* The head of MLIR's memref descriptor. `int64_t sizes[rank]` and
 * `int64_t strides[rank]` follow it. Offset and strides count elements. */
typedef struct MgpuMemRef {
  void* allocated;
  void* aligned;
  int64_t offset;
} MgpuMemRef;

/* A whole descriptor of rank 1. */
typedef struct MgpuMemRef1d {
  void* allocated;
  void* aligned;
  int64_t offset;
  int64_t size;
  int64_t stride;
} MgpuMemRef1d;

/* Modules */

/* Loads a binary image or PTX text. LLVM 17 and older pass no `size`, so it
 * only improves messages. */
MGPU_API MgpuModule mgpuModuleLoad(const void* data, size_t size);
/* Compiles and loads NUL-terminated PTX. */
MGPU_API MgpuModule mgpuModuleLoadJIT(const void* data, int opt_level);
/* Kernels that are already queued still run (M3). */
MGPU_API void mgpuModuleUnload(MgpuModule module);
/* The result is valid until its module is unloaded, and is never released. */
MGPU_API MgpuFunction mgpuModuleGetFunction(MgpuModule module,
                                            const char* name);

/* Launches
 *
 * `params[i]` points at argument i, which is copied during the call (S2).
 * `smem` is bytes of dynamic shared memory. Grids count blocks. `count` is
 * ignored: the kernel's signature gives the number of arguments. */

MGPU_API void mgpuLaunchKernel(MgpuFunction function, intptr_t grid_x,
                               intptr_t grid_y, intptr_t grid_z,
                               intptr_t block_x, intptr_t block_y,
                               intptr_t block_z, int32_t smem,
                               MgpuStream stream, void** params, void** extra,
                               size_t count);
MGPU_API void mgpuLaunchClusterKernel(
    MgpuFunction function, intptr_t cluster_x, intptr_t cluster_y,
    intptr_t cluster_z, intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
    intptr_t block_x, intptr_t block_y, intptr_t block_z, int32_t smem,
    MgpuStream stream, void** params, void** extra, size_t count);
/* All blocks are resident at once. A cluster of 0, 0, 0 means none. */
MGPU_API void mgpuLaunchKernelCooperative(
    MgpuFunction function, intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
    intptr_t cluster_x, intptr_t cluster_y, intptr_t cluster_z,
    intptr_t block_x, intptr_t block_y, intptr_t block_z, int32_t smem,
    MgpuStream stream, void** params, void** extra);
/* Launches the kernel that `__cudaRegisterFunction` or `__hipRegisterFunction`
 * tied to the host address `key`. */
MGPU_API void mgpuLaunchKernelRT(const void* key, intptr_t grid_x,
                                 intptr_t grid_y, intptr_t grid_z,
                                 intptr_t block_x, intptr_t block_y,
                                 intptr_t block_z, int32_t smem,
                                 MgpuStream stream, void** params, void** extra,
                                 size_t count);

/* Streams */

/* A new in-order queue (S1) that is not ordered with any other (S4). */
MGPU_API MgpuStream mgpuStreamCreate(void);
/* Does not wait. Queued work still finishes (S5). */
MGPU_API void mgpuStreamDestroy(MgpuStream stream);
/* The host waits for all queued work (S3). */
MGPU_API void mgpuStreamSynchronize(MgpuStream stream);
/* Later work on `stream` waits for what `event` holds now (E2). */
MGPU_API void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event);

/* Events */

/* An event counts as complete until it is recorded (E5). */
MGPU_API MgpuEvent mgpuEventCreate(void);
/* Does not wait. Waits that are already queued still hold (E6). */
MGPU_API void mgpuEventDestroy(MgpuEvent event);
/* The host waits for the recorded work (E3). */
MGPU_API void mgpuEventSynchronize(MgpuEvent event);
/* Makes `event` hold the work queued so far (E1), replacing the old (E4). */
MGPU_API void mgpuEventRecord(MgpuEvent event, MgpuStream stream);

/* Memory */

/* Gives null for 0 bytes. The host may access `host_shared` memory. Only
 * the low 8 bits of that flag count, since MLIR sets no others. */
MGPU_API void* mgpuMemAlloc(uint64_t bytes, MgpuStream stream,
                            unsigned int host_shared);
/* Work queued earlier on `stream` may still use the memory (M1). */
MGPU_API void mgpuMemFree(void* ptr, MgpuStream stream);
/* Queues a copy. The addresses decide its direction. */
MGPU_API void mgpuMemcpy(void* dst, const void* src, size_t bytes,
                         MgpuStream stream);
/* Queue a fill of `count` elements. A 16-bit fill takes the low bits of
 * `value`. */
MGPU_API void mgpuMemset32(void* dst, unsigned int value, size_t count,
                           MgpuStream stream);
MGPU_API void mgpuMemset16(void* dst, unsigned int value, size_t count,
                           MgpuStream stream);
/* Opens host memory to kernels. Registering a byte twice is an error. */
MGPU_API void mgpuMemHostRegister(void* ptr, uint64_t bytes);
/* Takes the pointer that was registered. */
MGPU_API void mgpuMemHostUnregister(void* ptr);
/* The same for the elements of a dense, row-major memref. */
MGPU_API void mgpuMemHostRegisterMemRef(int64_t rank, const MgpuMemRef* memref,
                                        int64_t element_bytes);
MGPU_API void mgpuMemHostUnregisterMemRef(int64_t rank,
                                          const MgpuMemRef* memref,
                                          int64_t element_bytes);
/* A descriptor whose two pointers are the device's address for the registered
 * `aligned`. */
MGPU_API MgpuMemRef1d mgpuMemGetDeviceMemRef1dFloat(float* allocated,
                                                    float* aligned,
                                                    int64_t offset,
                                                    int64_t size,
                                                    int64_t stride);
MGPU_API MgpuMemRef1d mgpuMemGetDeviceMemRef1dInt32(int32_t* allocated,
                                                    int32_t* aligned,
                                                    int64_t offset,
                                                    int64_t size,
                                                    int64_t stride);

/* Devices */

/* Picks the device for the calling thread. A thread that has picked none uses
 * the main thread's, which is 0 at first. */
MGPU_API void mgpuSetDefaultDevice(int32_t device);

/* Tensor maps. The enumerations are those of cuda.h. */

/* Fills the 128 bytes at `map`, as `cuTensorMapEncodeTiled` does. */
MGPU_API void mgpuTensorMapEncodeTiled(void* map, int data_type, uint32_t rank,
                                       void* address, const uint64_t* dims,
                                       const uint64_t* byte_strides,
                                       const uint32_t* box,
                                       const uint32_t* element_strides,
                                       int interleave, int swizzle,
                                       int l2_promotion, int oob_fill);
/* Describes a memref of rank 1 to 5, and returns the map in device memory.
 * `box` is in the memref's order, outermost first. */
MGPU_API void* mgpuTensorMapEncodeTiledMemref(int64_t rank,
                                              const MgpuMemRef* memref,
                                              int data_type, int interleave,
                                              int swizzle, int l2_promotion,
                                              int oob_fill, const int64_t* box);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* MGPU_MGPU_H_ */
