// C++ functions as kernels on the simulator, for tests that need no PTX.
//
//   mgpu::CppKernel<float*, float> scale(
//       "scale", [](mgpu::Thread& thread, float* data, float factor) {
//         float* element = data + thread.GlobalX();
//         thread.Store(element, factor * thread.Load(element));
//       });
//   scale.Launch({4}, {256}, stream, data, 2.0f);
//
// Such a kernel is queued, scheduled and checked like any other. Its threads
// run one after another, so it has no barriers and no shared memory. It runs
// under the simulator's lock: it must not block, or call an mgpu function.
// Needs C++17. Backends other than the simulator refuse to load it.

#ifndef MGPU_CPP_KERNEL_H_
#define MGPU_CPP_KERNEL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "mgpu/mgpu.h"

namespace mgpu {

struct Xyz {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

// Where a call is in the source. Made by default arguments.
struct SourceLine {
  static SourceLine Here(const char* file = __builtin_FILE(),
                         uint32_t line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file;
  uint32_t line;
};

// One thread of a launch, and its way to memory. After an access fails, the
// launch is abandoned: loads give zeros until the function returns.
class Thread {
 public:
  Xyz grid_size;   // In blocks.
  Xyz block_size;  // In threads.
  Xyz block_index;
  Xyz thread_index;

  uint64_t GlobalX() const {
    return uint64_t{block_index.x} * block_size.x + thread_index.x;
  }

  template <typename T>
  T Load(const T* address, SourceLine line = SourceLine::Here()) {
    T value{};
    Touch(Verb::kLoad, address, nullptr, line,
          [&](T* at) { std::memcpy(&value, at, sizeof(T)); });
    return value;
  }

  template <typename T>
  void Store(T* address, const std::remove_cv_t<T>& value,
             SourceLine line = SourceLine::Here()) {
    Touch(Verb::kStore, address, &value, line,
          [&](T* at) { std::memcpy(at, &value, sizeof(T)); });
  }

  // These take integers. They acquire and release, for the host too.
  template <typename T>
  T AtomicLoad(const T* address, SourceLine line = SourceLine::Here()) {
    T value{};
    Touch(Verb::kAtomicLoad, address, nullptr, line,
          [&](T* at) { value = __atomic_load_n(at, __ATOMIC_SEQ_CST); });
    return value;
  }

  template <typename T>
  void AtomicStore(T* address, std::remove_cv_t<T> value,
                   SourceLine line = SourceLine::Here()) {
    Touch(Verb::kAtomicStore, address, &value, line,
          [&](T* at) { __atomic_store_n(at, value, __ATOMIC_SEQ_CST); });
  }

  // Returns the old value.
  template <typename T>
  T AtomicAdd(T* address, std::remove_cv_t<T> value,
              SourceLine line = SourceLine::Here()) {
    T old{};
    Touch(Verb::kAtomicUpdate, address, nullptr, line, [&](T* at) {
      old = __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST);
    });
    return old;
  }

  // Use this in place of a loop that waits. When the function returns, other
  // work goes on, and later the function is called again for this thread.
  virtual void RunAgain() = 0;
  // Reports a `device-assert`, and abandons the launch.
  virtual void Trap(const char* message,
                    SourceLine line = SourceLine::Here()) = 0;

 protected:
  enum class Verb { kLoad, kStore, kAtomicLoad, kAtomicStore, kAtomicUpdate };

  ~Thread() = default;

  // Returns where the bytes really are, or null. If not null, `End` follows.
  virtual void* Begin(Verb verb, const void* address, size_t size,
                      size_t alignment, const void* stored,
                      SourceLine line) = 0;
  virtual void End() = 0;

 private:
  template <typename T, typename Action>
  void Touch(Verb verb, const T* address, const void* stored, SourceLine line,
             Action action) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (void* at = Begin(verb, address, sizeof(T), alignof(T), stored, line)) {
      action(static_cast<T*>(at));
      End();
    }
  }
};

// What `CppKernel` gives to `mgpuModuleLoad`. The magic changes with this
// layout, and with that of `Thread`.
struct CppKernelImage {
  static constexpr std::array<char, 16> kMagic = {"mgpu C++ kernel"};

  std::array<char, 16> magic;
  const char* name;
  size_t parameter_count;
  const size_t* parameter_sizes;
  void* closure;  // The module takes it, and ends it with `release`.
  void (*run)(void* closure, Thread& thread, void* const* arguments);
  void (*release)(void* closure);
};

// A module with one kernel. Launches that are queued outlive it.
template <typename... Parameters>
class CppKernel {
 public:
  using Body = std::function<void(Thread&, Parameters...)>;

  CppKernel(const char* name, Body body) {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...));
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are passed too.
    const std::array<size_t, kCount> sizes = {sizeof(Parameters)...};
    CppKernelImage image = {
        CppKernelImage::kMagic,
        name,
        kCount,
        sizes.data(),
        new Body(std::move(body)),
        [](void* closure, Thread& thread, void* const* arguments) {
          Call(*static_cast<Body*>(closure), thread, arguments,
               std::index_sequence_for<Parameters...>());
        },
        [](void* closure) { delete static_cast<Body*>(closure); }};
    module_ = mgpuModuleLoad(&image, sizeof(image));
    if (module_ == nullptr) {
      image.release(image.closure);
    } else {
      function_ = mgpuModuleGetFunction(module_, name);
    }
  }

  ~CppKernel() {
    if (module_ != nullptr) mgpuModuleUnload(module_);
  }

  CppKernel(const CppKernel&) = delete;
  CppKernel& operator=(const CppKernel&) = delete;

  // For `mgpuLaunchKernel` and its relatives.
  MgpuFunction function() const { return function_; }

  void Launch(Xyz grid, Xyz block, MgpuStream stream,
              Parameters... arguments) const {
    std::array<void*, kCount> pointers = {&arguments...};
    mgpuLaunchKernel(function_, grid.x, grid.y, grid.z, block.x, block.y,
                     block.z, 0, stream, pointers.data(), nullptr, kCount);
  }

 private:
  static constexpr size_t kCount = sizeof...(Parameters);

  template <size_t... Index>
  static void Call(const Body& body, Thread& thread,
                   [[maybe_unused]] void* const* arguments,
                   std::index_sequence<Index...> /*indices*/) {
    body(thread, *static_cast<const Parameters*>(arguments[Index])...);
  }

  MgpuModule module_ = nullptr;
  MgpuFunction function_ = nullptr;
};

}  // namespace mgpu

#endif  // MGPU_CPP_KERNEL_H_
