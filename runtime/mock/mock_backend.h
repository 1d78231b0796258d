// Asserting the calls that a program makes, with GoogleMock. Link
// //runtime/mock in place of libmgpu.so. docs/guides/mock.md has an example.

#ifndef MGPU_RUNTIME_MOCK_MOCK_BACKEND_H_
#define MGPU_RUNTIME_MOCK_MOCK_BACKEND_H_

#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// While one lives, every `mgpu*` call of the process arrives at its methods,
// which runtime/backend.h describes. Only one may live at a time.
//
// Unless told otherwise, every call succeeds: each handle is new, memory is
// zeroed host memory, and no kernel, copy or fill runs. The same happens while
// there is no mock, as when global constructors load modules. An action that
// returns `Fail(...)` gives the finding that a driver's error would.
class MockBackend : public Backend {
 public:
  MockBackend();
  ~MockBackend() override;

  const char* Name() const override { return "mock"; }
  bool IsTestDouble() const override { return true; }
  std::vector<std::string> DescribeDevices() override { return {"mock"}; }

  MOCK_METHOD(Status, SetDevice, (int device), (override));

  MOCK_METHOD(Result<MgpuModule>, LoadModule, (const ModuleImage& image),
              (override));
  MOCK_METHOD(Status, UnloadModule, (MgpuModule module), (override));
  MOCK_METHOD(Result<MgpuFunction>, GetFunction,
              (MgpuModule module, const char* name), (override));
  MOCK_METHOD(Status, Launch,
              (MgpuFunction function, const LaunchConfig& config,
               MgpuStream stream),
              (override));
  MOCK_METHOD(Status, LaunchRegistered,
              (const void* key, const LaunchConfig& config, MgpuStream stream),
              (override));

  MOCK_METHOD(Result<MgpuStream>, CreateStream, (), (override));
  MOCK_METHOD(Status, DestroyStream, (MgpuStream stream), (override));
  MOCK_METHOD(Status, SynchronizeStream, (MgpuStream stream), (override));
  MOCK_METHOD(Status, WaitEvent, (MgpuStream stream, MgpuEvent event),
              (override));

  MOCK_METHOD(Result<MgpuEvent>, CreateEvent, (), (override));
  MOCK_METHOD(Status, DestroyEvent, (MgpuEvent event), (override));
  MOCK_METHOD(Status, SynchronizeEvent, (MgpuEvent event), (override));
  MOCK_METHOD(Status, RecordEvent, (MgpuEvent event, MgpuStream stream),
              (override));

  MOCK_METHOD(Result<void*>, Allocate,
              (uint64_t bytes, bool host_shared, MgpuStream stream),
              (override));
  MOCK_METHOD(Status, Free, (void* address, MgpuStream stream), (override));
  MOCK_METHOD(Status, Copy,
              (void* to, const void* from, size_t bytes, MgpuStream stream),
              (override));
  MOCK_METHOD(Status, Fill,
              (void* to, uint32_t value, size_t element_bytes, size_t count,
               MgpuStream stream),
              (override));
  MOCK_METHOD(Status, Register, (void* address, uint64_t bytes), (override));
  MOCK_METHOD(Status, Unregister, (void* address), (override));
  MOCK_METHOD(Result<void*>, DeviceAddress, (void* registered), (override));
  MOCK_METHOD(Status, EncodeTensorMap, (const TensorMapSpec& spec, void* map),
              (override));
};

// A handle or an address that differs from every other, for an action to return
// and later expectations to name: `UniqueHandle<MgpuStream>()`.
template <typename Handle = void*>
Handle UniqueHandle() {
  return static_cast<Handle>(UniqueHandle<void*>());
}
template <>
void* UniqueHandle<void*>();

// Matches the function that `GetFunction` gives by default for `name`.
testing::Matcher<MgpuFunction> IsKernel(const std::string& name);

testing::Matcher<const LaunchConfig&> HasShape(Dim3 grid, Dim3 block);

// Matches a launch whose argument `index`, which must exist and be a T,
// matches.
template <typename T>
testing::Matcher<const LaunchConfig&> HasArgument(
    size_t index, const testing::Matcher<T>& matcher) {
  return testing::ResultOf(
      "argument " + std::to_string(index),
      [index](const LaunchConfig& config) {
        return *static_cast<const T*>(config.params[index]);
      },
      matcher);
}

void PrintTo(const Dim3& size, std::ostream* out);
void PrintTo(const LaunchConfig& config, std::ostream* out);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_MOCK_MOCK_BACKEND_H_
