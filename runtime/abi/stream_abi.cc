// The C ABI: devices, streams and events.

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"

using mgpu::Backend;
using mgpu::Shortcut;
using mgpu::TookShortcut;

void mgpuSetDefaultDevice(int32_t device) {
  if (TookShortcut<&Shortcut::TrySetDevice>(device)) return;
  MGPU_FORWARD(&Backend::SetDevice, device);
}

MgpuStream mgpuStreamCreate() { return MGPU_FORWARD(&Backend::CreateStream); }

void mgpuStreamDestroy(MgpuStream stream) {
  MGPU_FORWARD(&Backend::DestroyStream, stream);
}

void mgpuStreamSynchronize(MgpuStream stream) {
  if (TookShortcut<&Shortcut::TrySynchronizeStream>(stream)) return;
  MGPU_FORWARD(&Backend::SynchronizeStream, stream);
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  if (TookShortcut<&Shortcut::TryWaitEvent>(stream, event)) return;
  MGPU_FORWARD(&Backend::WaitEvent, stream, event);
}

MgpuEvent mgpuEventCreate() {
  MgpuEvent event = nullptr;
  if (TookShortcut<&Shortcut::TryCreateEvent>(&event)) return event;
  return MGPU_FORWARD(&Backend::CreateEvent);
}

void mgpuEventDestroy(MgpuEvent event) {
  if (TookShortcut<&Shortcut::TryDestroyEvent>(event)) return;
  MGPU_FORWARD(&Backend::DestroyEvent, event);
}

void mgpuEventSynchronize(MgpuEvent event) {
  if (TookShortcut<&Shortcut::TrySynchronizeEvent>(event)) return;
  MGPU_FORWARD(&Backend::SynchronizeEvent, event);
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  if (TookShortcut<&Shortcut::TryRecordEvent>(event, stream)) return;
  MGPU_FORWARD(&Backend::RecordEvent, event, stream);
}
