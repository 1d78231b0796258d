/* A C program that knows mgpu only as an installed package. */

#include <mgpu/extensions.h>
#include <mgpu/mgpu.h>
#include <stdio.h>

int main(void) {
  MgpuStream stream = mgpuStreamCreate();
  unsigned int value = 0;
  void* on_device = mgpuMemAlloc(sizeof value, stream, false);
  mgpuMemset32(on_device, 7, 1, stream);
  mgpuMemcpy(&value, on_device, sizeof value, stream);
  mgpuMemFree(on_device, stream);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  printf("%u on %s\n", value, mgpuBackendName());
  return 0;
}
