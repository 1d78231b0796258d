/* The host prints registered memory before it waits for the copy into it.
 *
 * Built as usual, it passes `mgpu run`, which cannot see the read, and fails
 * `mgpu explore`, which delays the copy. Built with -fsanitize=thread and
 * linked with libmgpu_hooks.so, it fails `mgpu run` with both lines. */

#include <stdio.h>

#include "mgpu/mgpu.h"

static int result[4];

int main(void) {
  MgpuStream stream = mgpuStreamCreate();
  void* device = mgpuMemAlloc(sizeof result, stream, false);
  mgpuMemHostRegister(result, sizeof result);
  mgpuMemset32(device, 42, 4, stream);
  mgpuMemcpy(result, device, sizeof result, stream);

  /* The bug: these two lines are in the wrong order. */
  printf("%d\n", result[0]);
  mgpuStreamSynchronize(stream);

  mgpuMemHostUnregister(result);
  mgpuMemFree(device, stream);
  mgpuStreamDestroy(stream);
  return 0;
}
