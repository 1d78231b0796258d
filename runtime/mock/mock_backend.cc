#include "runtime/mock/mock_backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/mock/dispatcher.h"

namespace mgpu {

MockBackend::MockBackend() {
  ON_CALL(*this, LoadModule).WillByDefault([](const ModuleImage&) {
    return UniqueHandle<MgpuModule>();
  });
  ON_CALL(*this, GetFunction).WillByDefault([](MgpuModule, const char* name) {
    return mock::FunctionNamed(name);
  });
  ON_CALL(*this, CreateStream).WillByDefault(UniqueHandle<MgpuStream>);
  ON_CALL(*this, CreateEvent).WillByDefault(UniqueHandle<MgpuEvent>);
  ON_CALL(*this, Allocate).WillByDefault([](uint64_t bytes, bool, MgpuStream) {
    return mock::Allocate(bytes);
  });
  ON_CALL(*this, Free).WillByDefault([](void* address, MgpuStream) {
    return mock::Free(address);
  });
  ON_CALL(*this, DeviceAddress).WillByDefault([](void* host) { return host; });
  if (mock::SendCallsTo(this) != nullptr) {
    ADD_FAILURE() << "Only one mgpu::MockBackend may live at a time.";
  }
}

MockBackend::~MockBackend() { mock::SendCallsTo(nullptr); }

template <>
void* UniqueHandle<void*>() {
  return mock::NewHandle();
}

testing::Matcher<MgpuFunction> IsKernel(const std::string& name) {
  return testing::Eq(mock::FunctionNamed(name.c_str()));
}

testing::Matcher<const LaunchConfig&> HasShape(Dim3 grid, Dim3 block) {
  return testing::AllOf(testing::Field("grid", &LaunchConfig::grid, grid),
                        testing::Field("block", &LaunchConfig::block, block));
}

void PrintTo(const Dim3& size, std::ostream* out) {
  *out << size.x << 'x' << size.y << 'x' << size.z;
}

void PrintTo(const LaunchConfig& config, std::ostream* out) {
  *out << testing::PrintToString(config.grid) << " blocks of "
       << testing::PrintToString(config.block) << " threads";
}

}  // namespace mgpu
