// The C ABI: allocations, copies, fills and registered memory.

#include <limits>

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"
#include "runtime/abi/memref.h"

using mgpu::Backend;
using mgpu::HostRange;
using mgpu::Result;
using mgpu::Status;

namespace {

Status Fill(Backend& backend, void* to, uint32_t value, size_t element_bytes,
            size_t count, MgpuStream stream) {
  if (count > std::numeric_limits<size_t>::max() / element_bytes) {
    return mgpu::Fail(mgpu::Kind::kInvalidArgument,
                      "the size of {} elements of {} bytes overflows 64 bits",
                      count, element_bytes);
  }
  return backend.Fill(to, value, element_bytes, count, stream);
}

Result<MgpuMemRef1d> OnDevice(Backend& backend, void* aligned, int64_t offset,
                              int64_t size, int64_t stride) {
  MGPU_ASSIGN_OR_RETURN(void* address, backend.DeviceAddress(aligned));
  return MgpuMemRef1d{address, address, offset, size, stride};
}

}  // namespace

void* mgpuMemAlloc(uint64_t bytes, MgpuStream stream,
                   unsigned int host_shared) {
  host_shared &= 0xFF;
  return MGPU_ENTRY(bytes, stream,
                    host_shared)([&](Backend& backend) -> Result<void*> {
    if (bytes == 0) return nullptr;
    return backend.Allocate(bytes, host_shared != 0, stream);
  });
}

void mgpuMemFree(void* ptr, MgpuStream stream) {
  MGPU_ENTRY(ptr, stream)([&](Backend& backend) {
    return ptr == nullptr ? Status() : backend.Free(ptr, stream);
  });
}

void mgpuMemcpy(void* dst, const void* src, size_t bytes, MgpuStream stream) {
  MGPU_ENTRY(dst, src, bytes, stream)(
      [&](Backend& backend) { return backend.Copy(dst, src, bytes, stream); });
}

void mgpuMemset32(void* dst, unsigned int value, size_t count,
                  MgpuStream stream) {
  MGPU_ENTRY(dst, value, count, stream)([&](Backend& backend) {
    return Fill(backend, dst, value, sizeof(uint32_t), count, stream);
  });
}

void mgpuMemset16(void* dst, unsigned int value, size_t count,
                  MgpuStream stream) {
  value &= 0xFFFF;
  MGPU_ENTRY(dst, value, count, stream)([&](Backend& backend) {
    return Fill(backend, dst, value, sizeof(uint16_t), count, stream);
  });
}

void mgpuMemHostRegister(void* ptr, uint64_t bytes) {
  MGPU_ENTRY(ptr, bytes)(
      [&](Backend& backend) { return backend.Register(ptr, bytes); });
}

void mgpuMemHostUnregister(void* ptr) {
  MGPU_ENTRY(ptr)([&](Backend& backend) { return backend.Unregister(ptr); });
}

void mgpuMemHostRegisterMemRef(int64_t rank, const MgpuMemRef* memref,
                               int64_t element_bytes) {
  MGPU_ENTRY(rank, memref, element_bytes)([&](Backend& backend) -> Status {
    MGPU_ASSIGN_OR_RETURN(const HostRange range,
                          mgpu::DenseRange(rank, memref, element_bytes));
    return backend.Register(range.address, range.bytes);
  });
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const MgpuMemRef* memref,
                                 int64_t element_bytes) {
  MGPU_ENTRY(rank, memref, element_bytes)([&](Backend& backend) -> Status {
    MGPU_ASSIGN_OR_RETURN(const HostRange range,
                          mgpu::DenseRange(rank, memref, element_bytes));
    return backend.Unregister(range.address);
  });
}

MgpuMemRef1d mgpuMemGetDeviceMemRef1dFloat(float* /*allocated*/, float* aligned,
                                           int64_t offset, int64_t size,
                                           int64_t stride) {
  return MGPU_ENTRY(aligned, offset, size, stride)([&](Backend& backend) {
    return OnDevice(backend, aligned, offset, size, stride);
  });
}

MgpuMemRef1d mgpuMemGetDeviceMemRef1dInt32(int32_t* /*allocated*/,
                                           int32_t* aligned, int64_t offset,
                                           int64_t size, int64_t stride) {
  return MGPU_ENTRY(aligned, offset, size, stride)([&](Backend& backend) {
    return OnDevice(backend, aligned, offset, size, stride);
  });
}
