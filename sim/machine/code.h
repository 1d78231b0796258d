// A kernel and all that it can call, decoded and ready to run.

#ifndef MGPU_SIM_MACHINE_CODE_H_
#define MGPU_SIM_MACHINE_CODE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "sim/kernel/chip.h"
#include "sim/kernel/launch_arguments.h"
#include "sim/kernel/observer.h"
#include "sim/kernel/source_site.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

struct VectorOps;

// How much a register holds for each lane.
enum class Width : uint8_t { kPredicate, k32, k64 };

// Where the value of a register comes from.
struct Origin {
  enum class Kind : uint8_t {
    kComputed,   // Ops write it. The other kinds are read-only.
    kLiteral,    // `value`
    kParameter,  // `size` bytes of the kernel's arguments at offset `value`.
    kGlobal,     // The address of the module's variable `index`, plus `value`.
    kDynamicShared,  // The start of dynamic shared memory, plus `value`.
    kThreadIndex,    // Along axis `index`, from 0 to 2.
    kLaunchBuiltin,  // Built-in `index`, which is the same in every block.
    kBlockBuiltin,   // Built-in `index`, which is not.
    kSetUp,  // An op of `Code::setup` writes it. `index` tells them apart.
  };
  Kind kind = Kind::kComputed;
  uint8_t size = 0;
  bool is_signed = false;
  uint32_t index = 0;
  uint64_t value = 0;

  auto operator<=>(const Origin&) const = default;
};

struct SlotInfo {
  Width width = Width::k32;
  Origin origin;
  uint64_t keep_bit = 0;  // See `Register::keep_bit`.
  // Nothing that a loop does depends on it, so a loop that changes nothing else
  // is stuck.
  bool idle = false;
};

// A variable in shared, local or constant memory.
struct Region {
  std::string_view name;
  uint32_t variable = 0;  // Its index in the module.
  uint64_t address = 0;   // In its own address space.
  uint64_t size = 0;
  uint64_t storage = 0;  // For local memory: the offset in a thread's bytes.
};

// Never changes once it is built. Refers to the module that it came from.
struct Code {
  const Chip* chip = nullptr;
  const VectorOps* vectors = nullptr;
  std::shared_ptr<const KernelInfo> info;
  // Gives the register in `slot` the value of a built-in, in every lane. The
  // front end defines and numbers them.
  void (*load_builtin)(Block& block, uint32_t index,
                       RegisterSlot slot) = nullptr;

  std::vector<ArgumentPlace> parameters;
  uint64_t argument_bytes = 0;

  // In order of priority: lanes at the first op run first. A function comes
  // before its callers, and a loop before what follows it.
  std::vector<Op> ops;
  const Op* entry = nullptr;
  // Pure ops whose results are the same in every block, so they run only once.
  std::vector<Op> setup;
  std::vector<SlotInfo> slots;
  // For each of the module's functions, where a call through a pointer goes.
  struct Callee {
    const Op* entry = nullptr;  // Null if no such call may reach it.
    uint32_t signature = 0;
    std::string_view name;
  };
  std::vector<Callee> callees;
  std::vector<const Op*> return_sites;  // Indexed by a return address.

  // Each in order of address.
  std::vector<Region> shared;
  std::vector<Region> local;
  uint64_t static_shared_bytes = 0;  // As the driver counts them: without gaps.
  bool uses_dynamic_shared = false;
  uint64_t frame_bytes = 0;  // The storage of `local`, for one thread.

  // What the ops point to.
  std::vector<RegisterSlot> operands;
  std::deque<SourceSite> sources;
  std::vector<std::shared_ptr<const void>> payloads;

  // Whether one `Block` may stand for a bundle: several blocks that follow each
  // other along x. They are independent, and `load_builtin` can give their
  // built-ins together.
  bool may_bundle = false;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_CODE_H_
