/* How libmgpu_registration.so tells libmgpu.so what a program registers, so
 * that `mgpuLaunchKernelRT` works on the simulator. Programs call the vendor's
 * `__cudaRegister*` or `__hipRegister*` functions, not these. Only the last one
 * starts the runtime, so the others are safe in global constructors. */

#ifndef MGPU_REGISTRATION_H_
#define MGPU_REGISTRATION_H_

#include "mgpu/mgpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes `handle` stand for the image in the fatbin `wrapper`, which must stay
 * readable until it is unregistered. It is loaded at its first launch. */
MGPU_API void mgpuRegisterFatBinary(const void* handle, const void* wrapper);

/* Makes the host address `key` stand for the kernel `name` of that image. */
MGPU_API void mgpuRegisterFunction(const void* handle, const void* key,
                                   const char* name);

/* Forgets the image and its kernels. Those already queued still run. */
MGPU_API void mgpuUnregisterFatBinary(const void* handle);

/* Refuses the `__managed__` variable `name` as unsupported. */
MGPU_API void mgpuRegisterManagedVariable(const char* name);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* MGPU_REGISTRATION_H_ */
