// As much of x86-64's encoding as it takes to walk through a function.

#ifndef MGPU_TOOLS_SHIMS_HOOKS_X86_H_
#define MGPU_TOOLS_SHIMS_HOOKS_X86_H_

#include <cstdint>
#include <optional>

namespace mgpu::hooks {

struct Instruction {
  const uint8_t* end = nullptr;
  // Its last byte, plus 0x100 after 0F, 0x200 after 0F 38, and so on.
  uint32_t opcode = 0;
  uint32_t extension = 0;  // ModRM's `reg` field.
  bool is_locked = false;
  // Whether it has a memory operand that is not on the stack or thread-local.
  bool may_share = false;
  // The target of a near call, or an operand's address relative to RIP.
  const uint8_t* target = nullptr;
};

// Nothing if no instruction of 64-bit mode begins at `code`.
std::optional<Instruction> Decode(const uint8_t* code);

}  // namespace mgpu::hooks

#endif  // MGPU_TOOLS_SHIMS_HOOKS_X86_H_
