// The C ABI: devices, streams and events.

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"

using mgpu::Backend;
using mgpu::Shortcut;
using mgpu::TookShortcut;

void mgpuSetDefaultDevice(int32_t device) {
  if (TookShortcut<&Shortcut::TrySetDevice>(device)) return;
  MGPU_ENTRY(device)(
      [&](Backend& backend) { return backend.SetDevice(device); });
}

MgpuStream mgpuStreamCreate() {
  return MGPU_ENTRY()([](Backend& backend) { return backend.CreateStream(); });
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
  if (TookShortcut<&Shortcut::TryWaitEvent>(stream, event)) return;
  MGPU_ENTRY(stream, event)(
      [&](Backend& backend) { return backend.WaitEvent(stream, event); });
}

MgpuEvent mgpuEventCreate() {
  MgpuEvent event = nullptr;
  if (TookShortcut<&Shortcut::TryCreateEvent>(&event)) return event;
  return MGPU_ENTRY()([](Backend& backend) { return backend.CreateEvent(); });
}

void mgpuEventDestroy(MgpuEvent event) {
  if (TookShortcut<&Shortcut::TryDestroyEvent>(event)) return;
  MGPU_ENTRY(event)(
      [&](Backend& backend) { return backend.DestroyEvent(event); });
}

void mgpuEventSynchronize(MgpuEvent event) {
  MGPU_ENTRY(event)(
      [&](Backend& backend) { return backend.SynchronizeEvent(event); });
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  if (TookShortcut<&Shortcut::TryRecordEvent>(event, stream)) return;
  MGPU_ENTRY(event, stream)(
      [&](Backend& backend) { return backend.RecordEvent(event, stream); });
}
