/* Fills a buffer that it has freed. */

#include "mgpu/mgpu.h"

int main(void) {
  void* device = mgpuMemAlloc(64, NULL, false);
  mgpuMemFree(device, NULL);
  mgpuMemset32(device, 0, 16, NULL);
  mgpuStreamSynchronize(NULL);
  return 0;
}
