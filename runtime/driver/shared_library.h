// Opening a vendor's library at run time.

#ifndef MGPU_RUNTIME_DRIVER_SHARED_LIBRARY_H_
#define MGPU_RUNTIME_DRIVER_SHARED_LIBRARY_H_

#include <string>
#include <utility>
#include <vector>

#include "runtime/result.h"

// The symbol that a vendor's header maps a function's name to, as a string:
// "cuMemAlloc_v2" for cuMemAlloc.
#define MGPU_SYMBOL_NAME(function) MGPU_INTERNAL_STRING(function)
#define MGPU_INTERNAL_STRING(function) #function

// Calls a function of `api_`, and names it if it fails.
#define MGPU_CALL(function, ...) \
  api_.Check(api_.function(__VA_ARGS__), #function)

namespace mgpu::driver {

// Never closed: drivers start threads and register exit handlers.
class SharedLibrary {
 public:
  // Takes one of `names` that the process has loaded already, so that handles
  // can pass between mgpu and the program, else the first that exists. Fails
  // with kUnsupported if none exists, and with kDriverError if that one cannot
  // be loaded.
  static Result<SharedLibrary> Open(const std::vector<std::string>& names);

  // Sets `function`, to null if the library lacks it.
  template <typename Function>
  void Find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(Address(symbol));
  }

  // The same, and remembers a missing one for `CheckComplete`.
  template <typename Function>
  void Require(const char* symbol, Function*& function) {
    Find(symbol, function);
    if (function == nullptr) missing_.emplace_back(symbol);
  }

  // Fails with kDriverError, naming every required function that is missing.
  Status CheckComplete() const;

 private:
  SharedLibrary(void* handle, std::string name)
      : handle_(handle), name_(std::move(name)) {}

  void* Address(const char* symbol) const;

  void* handle_;
  std::string name_;
  std::vector<std::string> missing_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_SHARED_LIBRARY_H_
