// The edge between the C ABI and `Result`s.

#ifndef MGPU_RUNTIME_ABI_ENTRY_H_
#define MGPU_RUNTIME_ABI_ENTRY_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <optional>
#include <string>
#include <type_traits>

#include "runtime/abi/runtime.h"
#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/report/boundary.h"
#include "runtime/result.h"

namespace mgpu {

// An argument or a result, kept cheaply in case the call is logged.
class Logged {
 public:
  Logged(const void* pointer)
      : type_(Type::kPointer), bits_(reinterpret_cast<uintptr_t>(pointer)) {}
  Logged(const char* text)
      : type_(Type::kText), bits_(reinterpret_cast<uintptr_t>(text)) {}
  Logged(const LaunchConfig& config)
      : type_(Type::kLaunch), bits_(reinterpret_cast<uintptr_t>(&config)) {}
  Logged(const MgpuMemRef1d& memref) : Logged(memref.aligned) {}
  template <std::integral T>
  Logged(T number)
      : type_(std::is_signed_v<T> ? Type::kSigned : Type::kUnsigned),
        bits_(number) {}

  std::string ToString() const;

 private:
  enum class Type { kPointer, kText, kLaunch, kSigned, kUnsigned };

  Type type_;
  uint64_t bits_;
};

// One call of the C ABI. Use it through MGPU_ENTRY.
class Entry {
 public:
  // `names` is the arguments' names with commas between. All of it must outlive
  // the entry.
  Entry(const char* function, const void* return_address, const char* names,
        std::initializer_list<Logged> arguments)
      : scope_(function, return_address),
        function_(function),
        unlogged_(Runtime::unlogged_backend()),
        names_(names),
        arguments_(arguments) {}
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  // Calls `body` with the backend and returns its value. An error becomes a
  // finding, and then a zero value if the process goes on.
  // `image` is the module that the call loads, if it loads one.
  template <typename Body>
  auto operator()(Body body, const void* image = nullptr) const {
    using Value = typename std::invoke_result_t<Body, Backend&>::value_type;
    return AtBoundary(function_, [&] {
      // A call with no result may block, and is logged before it does.
      if constexpr (std::is_void_v<Value>) Log(std::nullopt);
      const Result<Value> result = Run(body, image);
      if constexpr (!std::is_void_v<Value>) Log(result.value_or(Value{}));
      if (!result) Report(result.error());
      if constexpr (!std::is_void_v<Value>) return result.value_or(Value{});
    });
  }

 private:
  template <typename Body>
  std::invoke_result_t<Body, Backend&> Run(Body& body,
                                           const void* image) const {
    if constexpr (std::is_same_v<std::invoke_result_t<Body, Backend&>,
                                 Status>) {
      if (Runtime::is_exiting_child()) return {};
    }
    try {
      return body(unlogged_ != nullptr ? *unlogged_ : MakeBackend(image));
    } catch (const std::bad_alloc&) {
      EndForLackOfMemory();
    }
  }

  void Log(const std::optional<Logged>& result) const {
    if (unlogged_ == nullptr) [[unlikely]] {
      LogIfAsked(result);
    }
  }

  static Backend& MakeBackend(const void* image);
  // A call that stopped halfway may have left anything undone.
  [[noreturn]] static void EndForLackOfMemory();
  void LogIfAsked(const std::optional<Logged>& result) const;
  static void Report(const Error& error);

  const CallScope scope_;
  const char* const function_;
  Backend* const unlogged_;
  const char* const names_;
  const std::initializer_list<Logged> arguments_;
};

// Whether `text` can be read up to its NUL.
bool IsReadableText(const char* text);

}  // namespace mgpu

// In an exported function, with the arguments to log:
//   return MGPU_ENTRY(stream)([&](Backend& backend) { ... });
#define MGPU_ENTRY(...)                                              \
  ::mgpu::Entry(__func__, __builtin_return_address(0), #__VA_ARGS__, \
                {__VA_ARGS__})

#endif  // MGPU_RUNTIME_ABI_ENTRY_H_
