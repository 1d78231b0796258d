// Finding the vendor runtime that a piece of the program was linked with.

#ifndef MGPU_RUNTIME_DRIVER_PROGRAM_SYMBOLS_H_
#define MGPU_RUNTIME_DRIVER_PROGRAM_SYMBOLS_H_

#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace mgpu::driver {

// The exported function `name`, other than `excluded`: from the dependencies of
// the executable or library that holds the address `user`, else from any loaded
// library, however it was opened. Null if there is none. Thread-safe.
void* FindExportedFunction(const void* user, const char* name,
                           const void* excluded = nullptr);

// One function of a runtime, of which a process may hold several copies. nvcc
// links a private one, with hidden symbols, into each executable and library.
class RuntimeFunction {
 public:
  explicit RuntimeFunction(const char* name) : name_(name) {}

  // The copy in the symbol table of the file that holds `user`, else an
  // exported one, else null. Remembers the answer. Thread-safe.
  void* For(const void* user);

 private:
  const char* const name_;
  std::mutex mutex_;
  uint64_t libraries_closed_ = 0;  // When `known_` was last right.
  std::unordered_map<const void*, void*> known_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_PROGRAM_SYMBOLS_H_
