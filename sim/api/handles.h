// The handles that the simulator gives out, and what is wrong with a bad one.

#ifndef MGPU_SIM_API_HANDLES_H_
#define MGPU_SIM_API_HANDLES_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/call.h"
#include "runtime/result.h"

namespace mgpu::sim {

enum class HandleKind : uint8_t { kStream, kEvent, kModule, kFunction };

// A handle is its kind and a number, and points to nothing. No number is used
// twice, so a stale handle is recognized however old it is. Each kind counts
// from 1. Not thread-safe.
class Handles {
 public:
  struct Live {
    HandleKind kind;
    std::string name;  // Such as "stream #3".
    Call made_by;
  };

  // Notes `CurrentCall()` as the maker.
  void* Add(HandleKind kind, std::shared_ptr<void> object);
  // Drops the object of a live handle.
  void Remove(const void* handle);

  // The object that was added, or null if `handle` is not a live one of `kind`.
  void* Find(HandleKind kind, const void* handle) const;
  // Why not.
  Failure Explain(HandleKind kind, const void* handle) const;

  // In the order of their kinds and numbers.
  std::vector<Live> List() const;

 private:
  struct Entry {
    Call made_by;
    std::shared_ptr<void> object;
  };

  struct Grave {
    uint64_t handle = 0;
    Call made_by;
    Call destroyed_by;
  };

  void AddHistory(uint64_t handle, std::vector<Note>& notes) const;

  std::array<uint64_t, 4> made_ = {};  // For each kind.
  std::unordered_map<uint64_t, Entry> live_;
  std::vector<Grave> graves_;  // A ring of the latest.
  uint64_t destroyed_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_API_HANDLES_H_
