// The C ABI: devices, streams and events.

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"

using mgpu::Backend;

void mgpuSetDefaultDevice(int32_t device) {
  MGPU_ENTRY(device)(
      [&](Backend& backend) { return backend.SetDevice(device); });
}

MgpuStream mgpuStreamCreate() {
  return MGPU_ENTRY()([&](Backend& backend) { return backend.CreateStream(); });
}

void mgpuStreamDestroy(MgpuStream stream) {
  MGPU_ENTRY(stream)(
      [&](Backend& backend) { return backend.DestroyStream(stream); });
}

void mgpuStreamSynchronize(MgpuStream stream) {
  MGPU_ENTRY(stream)(
      [&](Backend& backend) { return backend.SynchronizeStream(stream); });
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  MGPU_ENTRY(stream, event)(
      [&](Backend& backend) { return backend.WaitEvent(stream, event); });
}

MgpuEvent mgpuEventCreate() {
  return MGPU_ENTRY()([&](Backend& backend) { return backend.CreateEvent(); });
}

void mgpuEventDestroy(MgpuEvent event) {
  MGPU_ENTRY(event)(
      [&](Backend& backend) { return backend.DestroyEvent(event); });
}

void mgpuEventSynchronize(MgpuEvent event) {
  MGPU_ENTRY(event)(
      [&](Backend& backend) { return backend.SynchronizeEvent(event); });
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  MGPU_ENTRY(event, stream)(
      [&](Backend& backend) { return backend.RecordEvent(event, stream); });
}
