// How a launch and its observer together judge unwritten memory by its use.
// The observer knows which bytes of buffers and shared memory are defined, and
// the launch follows the others through its registers.

#ifndef MGPU_SIM_KERNEL_DEFINEDNESS_H_
#define MGPU_SIM_KERNEL_DEFINEDNESS_H_

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/finding.h"

namespace mgpu::sim {

class Buffer;
struct Access;

// Bytes of a buffer or of shared memory, named as in an `Access`.
struct MemoryBytes {
  const Buffer* buffer = nullptr;
  uint32_t rank = 0;
  uint32_t size = 0;
  uint64_t offset = 0;
};

// Undefined bytes, and the instruction that loaded them.
struct UndefinedLoad {
  MemoryBytes bytes;
  uint32_t site = 0;
};

// One instruction's stores to a buffer of undefined values that were only moved
// about. They may be a struct's padding.
struct UndefinedCopy {
  const Buffer* buffer = nullptr;
  std::span<const MemoryBytes> bytes;
  // Some threads stored a defined value where others stored none.
  bool uneven = false;
  // One was a whole unwritten register, which a compiler makes of no padding.
  bool has_member = false;
  // Where the first was loaded from, if from a buffer or shared memory.
  std::optional<MemoryBytes> from;
  Note source;
  Note store;
};

// The launch's side, for one block.
class UndefinedReads {
 public:
  // Some byte that `access` reads is undefined.
  virtual void OnUndefinedRead(const Access& access) = 0;

 protected:
  ~UndefinedReads() = default;
};

// The observer's side, for one block. Each store defines its bytes as it is
// observed, and an atomic update leaves them as they are.
class DefinedBytes {
 public:
  // In a mask, bit i stands for byte i of at most 64.
  virtual uint64_t FindUndefined(const MemoryBytes& bytes) = 0;
  virtual void SetUndefined(const MemoryBytes& bytes, uint64_t mask) = 0;

  // What `loads` got, all at one site and from one buffer, has been used.
  // `notes` tell of the first.
  virtual void OnUse(std::span<const UndefinedLoad> loads,
                     std::span<const Note> notes) = 0;
  virtual void OnCopy(const UndefinedCopy& copy) = 0;

 protected:
  ~DefinedBytes() = default;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_DEFINEDNESS_H_
