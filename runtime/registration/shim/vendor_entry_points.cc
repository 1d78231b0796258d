// libmgpu_registration.so: the functions that the global constructors of nvcc,
// clang and llvm-offload-wrapper call.
//
// They are kept out of libmgpu.so, which any program may load. And where the
// process has a real runtime too, each call is passed on to it and the handle
// is its own, so it works as if this library were not there.

#include <cstddef>
#include <mutex>
#include <unordered_map>

#include "mgpu/mgpu.h"
#include "mgpu/registration.h"
#include "runtime/driver/program_symbols.h"
#include "runtime/report/boundary.h"

namespace {

// The wrapper of each fatbin that a real runtime has been given, by its handle.
class RealFatbins {
 public:
  static RealFatbins& Get() {
    static auto* const fatbins = new RealFatbins;
    return *fatbins;
  }

  void Add(void** handle, const void* wrapper) {
    const std::lock_guard lock(mutex_);
    wrappers_[handle] = wrapper;
  }

  void Remove(void** handle) {
    const std::lock_guard lock(mutex_);
    wrappers_.erase(handle);
  }

  const void* WrapperOf(void** handle) {
    const std::lock_guard lock(mutex_);
    const auto entry = wrappers_.find(handle);
    return entry == wrappers_.end() ? nullptr : entry->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<void**, const void*> wrappers_;
};

// The real runtime's form of our function `own`, or null.
template <typename Function>
Function* Real(Function* own, const char* name, const void* wrapper) {
  return reinterpret_cast<Function*>(mgpu::driver::FindExportedFunction(
      wrapper, name, reinterpret_cast<const void*>(own)));
}

// False if no real runtime has the fatbin.
template <typename Function, typename... Args>
bool PassOn(Function* own, const char* name, void** handle, Args... args) {
  return mgpu::AtBoundary(name, [&] {
    const void* wrapper = RealFatbins::Get().WrapperOf(handle);
    if (wrapper == nullptr) return false;
    if (Function* real = Real(own, name, wrapper)) real(handle, args...);
    return true;
  });
}

void** RegisterFatBinary(void** (*own)(void*), const char* name,
                         void* wrapper) {
  return mgpu::AtBoundary(name, [&] {
    auto* real = Real(own, name, wrapper);
    void** handle =
        real != nullptr ? real(wrapper) : static_cast<void**>(wrapper);
    if (real != nullptr) RealFatbins::Get().Add(handle, wrapper);
    mgpuRegisterFatBinary(handle, wrapper);
    return handle;
  });
}

void UnregisterFatBinary(void (*own)(void**), const char* name, void** handle) {
  mgpuUnregisterFatBinary(handle);
  if (PassOn(own, name, handle)) RealFatbins::Get().Remove(handle);
}

}  // namespace

#define MGPU_EXPORT extern "C" MGPU_API
#define MGPU_PASS_ON(function, ...) PassOn(function, #function, __VA_ARGS__)

// A kernel reaches a variable inside its own module, and a launch of one that
// uses a texture or a surface is refused, so mgpu needs to know of neither.
#define MGPU_DEFINE_ENTRY_POINTS(prefix)                                       \
  MGPU_EXPORT void** prefix##RegisterFatBinary(void* wrapper) {                \
    return RegisterFatBinary(prefix##RegisterFatBinary, __func__, wrapper);    \
  }                                                                            \
  MGPU_EXPORT void prefix##UnregisterFatBinary(void** handle) {                \
    UnregisterFatBinary(prefix##UnregisterFatBinary, __func__, handle);        \
  }                                                                            \
  MGPU_EXPORT void prefix##RegisterFunction(                                   \
      void** handle, const char* key, char* symbol, const char* name,          \
      int limit, void* thread, void* block, void* block_size, void* grid_size, \
      int* warp_size) {                                                        \
    mgpuRegisterFunction(handle, key, name);                                   \
    MGPU_PASS_ON(prefix##RegisterFunction, handle, key, symbol, name, limit,   \
                 thread, block, block_size, grid_size, warp_size);             \
  }                                                                            \
  MGPU_EXPORT void prefix##RegisterVar(                                        \
      void** handle, char* key, char* symbol, const char* name, int external,  \
      size_t bytes, int constant, int global) {                                \
    MGPU_PASS_ON(prefix##RegisterVar, handle, key, symbol, name, external,     \
                 bytes, constant, global);                                     \
  }                                                                            \
  MGPU_EXPORT void prefix##RegisterSurface(void** handle, void* key,           \
                                           char* symbol, const char* name,     \
                                           int rank, int external) {           \
    MGPU_PASS_ON(prefix##RegisterSurface, handle, key, symbol, name, rank,     \
                 external);                                                    \
  }                                                                            \
  MGPU_EXPORT void prefix##RegisterTexture(                                    \
      void** handle, void* key, char* symbol, const char* name, int rank,      \
      int normalized, int external) {                                          \
    MGPU_PASS_ON(prefix##RegisterTexture, handle, key, symbol, name, rank,     \
                 normalized, external);                                        \
  }

MGPU_DEFINE_ENTRY_POINTS(__cuda)
MGPU_DEFINE_ENTRY_POINTS(__hip)

MGPU_EXPORT void __cudaRegisterFatBinaryEnd(void** handle) {
  MGPU_PASS_ON(__cudaRegisterFatBinaryEnd, handle);
}

MGPU_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer,
                                          char* symbol, const char* name,
                                          int external, size_t bytes,
                                          int constant, int global) {
  if (!MGPU_PASS_ON(__cudaRegisterManagedVar, handle, pointer, symbol, name,
                    external, bytes, constant, global)) {
    mgpuRegisterManagedVariable(name);
  }
}

MGPU_EXPORT void __hipRegisterManagedVar(void** handle, void** pointer,
                                         void* initial, const char* name,
                                         size_t bytes, unsigned alignment) {
  if (!MGPU_PASS_ON(__hipRegisterManagedVar, handle, pointer, initial, name,
                    bytes, alignment)) {
    mgpuRegisterManagedVariable(name);
  }
}
