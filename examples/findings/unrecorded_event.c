/* A stream waits for an event before the event is recorded. */

#include "mgpu/mgpu.h"

int main(void) {
  MgpuStream producer = mgpuStreamCreate();
  MgpuStream consumer = mgpuStreamCreate();
  MgpuEvent ready = mgpuEventCreate();
  mgpuStreamWaitEvent(consumer, ready);
  mgpuEventRecord(ready, producer);
  mgpuStreamSynchronize(consumer);
  return 0;
}
