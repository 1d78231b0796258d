// Stands for a real CUDA runtime in tests, and says what it was called with.

#include <string>

#include "mgpu/mgpu.h"

namespace {

void* own_handle = nullptr;

std::string& Log() {
  static auto* const log = new std::string;
  return *log;
}

void Note(void** handle, const std::string& call) {
  Log() += handle == &own_handle ? call + ";" : "wrong handle;";
}

}  // namespace

extern "C" {

MGPU_API const char* FakeRuntimeCalls() { return Log().c_str(); }

MGPU_API void** __cudaRegisterFatBinary(void*) {
  Note(&own_handle, "fatbin");
  return &own_handle;
}

MGPU_API void __cudaRegisterFunction(void** handle, const char*, char*,
                                     const char* name, int limit, void*, void*,
                                     void*, void*, int*) {
  Note(handle, name + std::to_string(limit));
}

MGPU_API void __cudaRegisterFatBinaryEnd(void** handle) { Note(handle, "end"); }

MGPU_API void __cudaUnregisterFatBinary(void** handle) {
  Note(handle, "unregister");
}

}  // extern "C"
