// The handles that the simulator gives out, and what is wrong with a bad one.

#ifndef MGPU_SIM_API_HANDLES_H_
#define MGPU_SIM_API_HANDLES_H_

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "runtime/result.h"
#include "sim/kernel/module.h"
#include "sim/stream/stream.h"
#include "sim/stream/streams.h"

namespace mgpu::sim {

enum class HandleKind : uint8_t { kStream, kEvent, kModule, kFunction };

constexpr HandleKind KindOf(const Stream*) { return HandleKind::kStream; }
constexpr HandleKind KindOf(const Event*) { return HandleKind::kEvent; }
constexpr HandleKind KindOf(const Module*) { return HandleKind::kModule; }
constexpr HandleKind KindOf(const Function*) { return HandleKind::kFunction; }

// Owns the device's objects on the program's behalf. A handle is its kind and a
// number, and points to nothing. No number is used twice, so a stale handle is
// recognized however old it is. Each kind counts from 1. Not thread-safe.
class Handles {
 public:
  struct Live {
    HandleKind kind;
    std::string name;  // Such as "stream #3".
    Call made_by;
  };

  // Notes `CurrentCall()` as the maker.
  template <typename T>
  void* Add(std::shared_ptr<T> object) {
    const HandleKind kind = KindOf(object.get());
    return Add(kind, std::move(object));
  }
  // The handle of a module's kernel, which is the same each time.
  Result<void*> FunctionOf(const void* module, std::string_view name);
  // Drops the object of a live handle, and with a module its functions.
  void Remove(const void* handle);

  // Fails with kInvalidHandle unless `handle` is a live one of a `T`.
  template <typename T>
  Result<T*> Find(const void* handle) const {
    constexpr HandleKind kKind = KindOf(static_cast<T*>(nullptr));
    if (void* found = Find(kKind, handle)) return static_cast<T*>(found);
    return Explain(kKind, handle);
  }

  // In the order of their kinds and numbers.
  std::vector<Live> List() const;

 private:
  struct Entry {
    Call made_by;
    std::shared_ptr<void> object;
  };

  struct Tombstone {
    uint64_t handle = 0;
    Call made_by;
    Call destroyed_by;
  };

  void* Add(HandleKind kind, std::shared_ptr<void> object);
  void* Find(HandleKind kind, const void* handle) const;
  Failure Explain(HandleKind kind, const void* handle) const;

  std::array<uint64_t, 4> made_ = {};  // For each kind.
  std::unordered_map<uint64_t, Entry> live_;
  // For each module, the functions that were looked up.
  std::map<const void*, std::map<std::string, void*, std::less<>>> functions_;
  std::deque<Tombstone> tombstones_;  // The latest.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_API_HANDLES_H_
