#include "sim/check/host/x86_access.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <utility>

// The assembler makes the bytes. They are never run.
#define CODE(instruction)                       \
  [] {                                          \
    const uint8_t* code = nullptr;              \
    asm(".pushsection .rodata\n1: " instruction \
        "\n.popsection\n"                       \
        "lea 1b(%%rip), %0"                     \
        : "=r"(code));                          \
    return code;                                \
  }()

#define EXPECT_ACCESS(instruction, at, size) \
  EXPECT_EQ(Decode(CODE(instruction)), (std::pair<uint64_t, size_t>(at, size)))

namespace mgpu::sim::host::x86 {
namespace {

constexpr uint64_t kRax = 0x1000;
constexpr uint64_t kRcx = 3;
constexpr uint64_t kRsp = 0x5000;
constexpr uint64_t kR12 = 0xC000;
constexpr uint64_t kR13 = 0xD000;

std::pair<uint64_t, size_t> Decode(const uint8_t* code) {
  const Registers registers = {kRax, kRcx, 0, 0, kRsp, 0,    0, 0,
                               0,    0,    0, 0, kR12, kR13, 0, 0};
  const MemoryOperand operand =
      DecodeMemoryOperand(code, registers).value_or(MemoryOperand());
  return {operand.address, operand.bytes};
}

TEST(X86AccessTest, Addresses) {
  EXPECT_ACCESS("movl -8(%%rax), %%edx", kRax - 8, 4);
  EXPECT_ACCESS("movl 1000(%%rax,%%rcx,8), %%edx", kRax + 1024, 4);
  EXPECT_ACCESS("movl (%%rsp), %%edx", kRsp, 4);
  EXPECT_ACCESS("movl (%%r13,%%r12), %%edx", kR13 + kR12, 4);
  EXPECT_ACCESS("movl 64(,%%rcx,4), %%edx", 76, 4);
  EXPECT_ACCESS("vmovups (%%r13,%%r12,2), %%ymm9", kR13 + 2 * kR12, 32);
  EXPECT_ACCESS("vmovdqu64 -128(%%r12), %%zmm17", kR12 - 128, 64);
}

TEST(X86AccessTest, Integers) {
  EXPECT_ACCESS("movb $1, (%%rax)", kRax, 1);
  EXPECT_ACCESS("addw %%dx, (%%rax)", kRax, 2);
  EXPECT_ACCESS("cmpq $5, (%%rax)", kRax, 8);
  EXPECT_ACCESS("incl (%%rax)", kRax, 4);
  EXPECT_ACCESS("movzbq (%%rax), %%rdx", kRax, 1);
  EXPECT_ACCESS("movswl (%%rax), %%edx", kRax, 2);
  EXPECT_ACCESS("movslq (%%rax), %%rdx", kRax, 4);
  EXPECT_ACCESS("lock xaddq %%rdx, (%%rax)", kRax, 8);
}

TEST(X86AccessTest, FloatsAndVectors) {
  EXPECT_ACCESS("movss (%%rax), %%xmm0", kRax, 4);
  EXPECT_ACCESS("mulsd (%%rax), %%xmm0", kRax, 8);
  EXPECT_ACCESS("ucomiss (%%rax), %%xmm0", kRax, 4);
  EXPECT_ACCESS("cvtss2sd (%%rax), %%xmm0", kRax, 4);
  EXPECT_ACCESS("cvtps2pd (%%rax), %%xmm0", kRax, 8);
  EXPECT_ACCESS("cvtsi2sdl (%%rax), %%xmm0", kRax, 4);
  EXPECT_ACCESS("movhps (%%rax), %%xmm0", kRax, 8);
  EXPECT_ACCESS("movd (%%rax), %%xmm0", kRax, 4);
  EXPECT_ACCESS("movq (%%rax), %%xmm0", kRax, 8);
  EXPECT_ACCESS("paddd (%%rax), %%xmm0", kRax, 16);
  EXPECT_ACCESS("vmovss 8(%%rax), %%xmm20", kRax + 8, 4);
  EXPECT_ACCESS("vbroadcastss (%%rax), %%ymm0", kRax, 4);
  EXPECT_ACCESS("vfmadd231sd (%%rax), %%xmm0, %%xmm1", kRax, 8);
  EXPECT_ACCESS("vfmadd231ps (%%rax), %%ymm0, %%ymm1", kRax, 32);
  EXPECT_ACCESS("vaddps 8(%%rax)%{1to16%}, %%zmm0, %%zmm1", kRax + 8, 4);
}

TEST(X86AccessTest, GivesUpRatherThanGuess) {
  EXPECT_ACCESS("vmovdqu8 (%%rax), %%zmm0%{%%k1%}", 0, 0);
  EXPECT_ACCESS("vmaskmovps (%%rax), %%ymm0, %%ymm1", 0, 0);
  EXPECT_ACCESS("vpgatherdd %%ymm0, (%%rax,%%ymm1,4), %%ymm2", 0, 0);
  EXPECT_ACCESS("movl %%fs:(%%rax), %%edx", 0, 0);
  EXPECT_ACCESS("movl %%eax, %%edx", 0, 0);
  EXPECT_ACCESS("fldt (%%rax)", 0, 0);
}

TEST(X86AccessTest, RepeatedStrings) {
  const RepeatedString move = DecodeRepeatedString(CODE("rep movsb")).value();
  EXPECT_TRUE(move.is_move);
  EXPECT_EQ(move.element_bytes, 1);
  const RepeatedString store = DecodeRepeatedString(CODE("rep stosq")).value();
  EXPECT_FALSE(store.is_move);
  EXPECT_EQ(store.element_bytes, 8);
  EXPECT_FALSE(DecodeRepeatedString(CODE("movsb")));
  EXPECT_FALSE(DecodeRepeatedString(CODE("repe cmpsb")));
}

}  // namespace
}  // namespace mgpu::sim::host::x86
