// Which bytes an x86-64 instruction touches. A page fault gives only the first.

#ifndef MGPU_SIM_CHECK_HOST_X86_ACCESS_H_
#define MGPU_SIM_CHECK_HOST_X86_ACCESS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace mgpu::sim::host::x86 {

// rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15: the order of the encoding.
using Registers = std::array<uint64_t, 16>;

struct MemoryOperand {
  uintptr_t address = 0;
  size_t bytes = 0;
  bool is_vector = false;

  bool operator==(const MemoryOperand&) const = default;
};

// Knows the moves and the arithmetic that compilers commonly emit, up to
// AVX-512. For any other instruction, and for one under a mask, it returns
// nothing. It reads no further than the instruction's end.
std::optional<MemoryOperand> DecodeMemoryOperand(const uint8_t* code,
                                                 const Registers& registers);

// `rep movs` or `rep stos`, which touch rcx elements.
struct RepeatedString {
  bool is_move = false;
  size_t element_bytes = 0;
};

std::optional<RepeatedString> DecodeRepeatedString(const uint8_t* code);

}  // namespace mgpu::sim::host::x86

#endif  // MGPU_SIM_CHECK_HOST_X86_ACCESS_H_
