#include "sim/check/host/x86_access.h"

#include <cstring>

namespace mgpu::sim::host::x86 {
namespace {

// In the order of the `pp` field of VEX and EVEX.
enum class Prefix { kNone, k66, kF3, kF2 };
enum class Map { kOneByte, k0F, k0F38 };

// An instruction up to its opcode.
struct Header {
  Prefix prefix = Prefix::kNone;
  Map map = Map::kOneByte;
  bool half_width = false;  // The operand-size prefix.
  bool wide = false;        // The W bit.
  bool high_index = false;  // The X bit.
  bool high_base = false;   // The B bit.
  bool is_vex = false;      // Or EVEX.
  bool is_evex = false;
  bool broadcasts = false;
  size_t vector_bytes = 16;
  uint8_t opcode = 0;
  const uint8_t* rest = nullptr;  // What follows the opcode.

  size_t integer_bytes() const { return wide ? 8 : half_width ? 2 : 4; }
  // For the opcodes whose lowest bit picks between a byte and a word.
  size_t byte_or_integer() const { return opcode % 2 ? integer_bytes() : 1; }
  size_t element_bytes() const { return wide ? 8 : 4; }
  bool In(int first, int last) const {
    return first <= opcode && opcode <= last;
  }
};

// `code` is at the first byte of a VEX or EVEX prefix.
std::optional<Header> DecodeVex(const uint8_t* code) {
  const bool is_short = code[0] == 0xC5;
  const uint8_t operands = code[is_short ? 1 : 2];
  const int map = is_short ? 1 : code[1] & 0xF;
  if (map != 1 && map != 2) return std::nullopt;
  Header header{.prefix = static_cast<Prefix>(operands & 3),
                .map = static_cast<Map>(map),
                .wide = !is_short && (operands & 0x80) != 0,
                .high_index = !is_short && (code[1] & 0x40) == 0,
                .high_base = !is_short && (code[1] & 0x20) == 0,
                .is_vex = true,
                .is_evex = code[0] == 0x62};
  if (header.is_evex) {
    if ((code[3] & 7) != 0) return std::nullopt;  // A mask.
    header.broadcasts = (code[3] & 0x10) != 0;
    header.vector_bytes <<= (code[3] >> 5) & 3;
  } else {
    header.vector_bytes <<= (operands >> 2) & 1;
  }
  code += header.is_evex ? 4 : is_short ? 2 : 3;
  header.opcode = *code;
  header.rest = code + 1;
  return header;
}

// Prefixes that change the address (FS, GS, 32 bits) come out as opcodes, which
// no table below knows.
std::optional<Header> DecodeHeader(const uint8_t* code) {
  Header header;
  for (;; ++code) {
    if (*code == 0x66) {
      header.half_width = true;
      if (header.prefix == Prefix::kNone) header.prefix = Prefix::k66;
    } else if (*code == 0xF2 || *code == 0xF3) {
      header.prefix = *code == 0xF2 ? Prefix::kF2 : Prefix::kF3;
    } else if (*code != 0xF0 && *code != 0x2E && *code != 0x3E) {
      break;
    }
  }
  if (*code == 0xC4 || *code == 0xC5 || *code == 0x62) return DecodeVex(code);
  if ((*code & 0xF0) == 0x40) {
    header.wide = (*code & 8) != 0;
    header.high_index = (*code & 2) != 0;
    header.high_base = (*code & 1) != 0;
    ++code;
  }
  if (*code == 0x0F) {
    header.map = code[1] == 0x38 ? Map::k0F38 : Map::k0F;
    code += header.map == Map::k0F38 ? 2 : 1;
  }
  header.opcode = *code;
  header.rest = code + 1;
  return header;
}

// The next four give the size of the memory operand, or 0 if they cannot.

size_t OneByteWidth(const Header& h) {
  if (h.opcode < 0x40) return (h.opcode & 7) < 4 ? h.byte_or_integer() : 0;
  if (h.opcode == 0x63) return 4;                                  // movsxd
  const bool is_step = h.In(0xFE, 0xFF) && (*h.rest & 0x30) == 0;  // inc, dec
  const bool is_integer =
      is_step || h.opcode == 0x69 || h.opcode == 0x6B ||  // imul
      h.In(0x80, 0x8B) || h.In(0xC6, 0xC7) ||  // Immediates, test, xchg, mov.
      h.In(0xC0, 0xC1) || h.In(0xD0, 0xD3) ||  // Shifts.
      h.In(0xF6, 0xF7);                        // not, neg, mul, div
  return is_integer ? h.byte_or_integer() : 0;
}

size_t TwoByteIntegerWidth(const Header& h) {
  if (h.is_vex) return 0;
  if (h.In(0xB6, 0xB7) || h.In(0xBE, 0xBF)) {  // movzx, movsx
    return h.opcode % 2 + 1;
  }
  if (h.In(0xB0, 0xB1) || h.In(0xC0, 0xC1)) {  // cmpxchg, xadd
    return h.byte_or_integer();
  }
  const bool is_word = h.In(0x40, 0x4F) || h.opcode == 0xAF ||  // cmov, imul
                       h.opcode == 0xC3;                        // movnti
  return is_word ? h.integer_bytes() : 0;
}

size_t TwoByteVectorWidth(const Header& h) {
  const bool is_scalar = h.prefix == Prefix::kF3 || h.prefix == Prefix::kF2;
  const size_t floats = !is_scalar                ? h.vector_bytes
                        : h.prefix == Prefix::kF3 ? 4
                                                  : 8;
  if (h.opcode == 0x5A && h.prefix == Prefix::kNone) {  // cvtps2pd
    return h.vector_bytes / 2;
  }
  if (h.opcode == 0x5B) return h.vector_bytes;  // To and from integers.
  if (h.In(0x10, 0x11) || h.In(0x14, 0x15) || h.In(0x28, 0x29) ||
      h.opcode == 0x2B || h.In(0x51, 0x5F) || h.opcode == 0xC2) {
    return floats;  // Moves, arithmetic and comparisons.
  }
  if (h.In(0x12, 0x17)) return is_scalar ? 0 : 8;  // movlps, movhps
  if (h.opcode == 0x2A) return is_scalar ? h.element_bytes() : 0;  // cvtsi2ss
  if (h.In(0x2C, 0x2D)) return is_scalar ? floats : 0;             // cvtss2si
  if (h.In(0x2E, 0x2F)) return h.prefix == Prefix::k66 ? 8 : 4;    // comiss
  if (h.prefix == Prefix::kNone) return 0;                         // MMX
  if (h.opcode == 0xD6 || (h.opcode == 0x7E && is_scalar)) return 8;   // movq
  if (h.opcode == 0x6E || h.opcode == 0x7E) return h.element_bytes();  // movd
  const bool is_packed_integer = h.In(0x60, 0x70) || h.In(0x74, 0x76) ||
                                 h.opcode == 0x7F || h.In(0xD4, 0xD5) ||
                                 h.In(0xD8, 0xE0) || h.In(0xE7, 0xEF) ||
                                 h.In(0xF4, 0xF6) || h.In(0xF8, 0xFE);
  return is_packed_integer ? h.vector_bytes : 0;
}

size_t ThreeByteWidth(const Header& h) {
  if (h.prefix != Prefix::k66) return 0;
  if (h.In(0x18, 0x19) || h.In(0x58, 0x59)) {  // Broadcasts.
    return h.opcode % 2 ? 8 : 4;
  }
  if (h.In(0x37, 0x40)) return h.vector_bytes;  // Minima, maxima, pmulld.
  if (h.is_vex && h.In(0x98, 0xBF) && (h.opcode & 8) != 0) {  // Fused products.
    return h.opcode % 2 ? h.element_bytes() : h.vector_bytes;
  }
  return 0;
}

// `scale` multiplies a one-byte displacement.
std::optional<uintptr_t> Address(const Header& header, size_t scale,
                                 const Registers& registers) {
  const uint8_t* code = header.rest;
  const int mode = *code >> 6;
  int base = *code++ & 7;
  const bool has_index_byte = base == 4;
  // A register, or an address relative to the program.
  if (mode == 3 || (mode == 0 && base == 5)) return std::nullopt;
  uintptr_t address = 0;
  if (has_index_byte) {
    const int index = ((*code >> 3) & 7) + (header.high_index ? 8 : 0);
    if (index != 4) address = registers[index] << (*code >> 6);
    base = *code++ & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  if (has_base) address += registers[base + (header.high_base ? 8 : 0)];
  if (mode == 1) return address + static_cast<int8_t>(*code) * scale;
  int32_t displacement = 0;
  if (mode == 2 || !has_base) {
    std::memcpy(&displacement, code, sizeof(displacement));
  }
  return address + displacement;
}

}  // namespace

std::optional<MemoryOperand> DecodeMemoryOperand(const uint8_t* code,
                                                 const Registers& registers) {
  const std::optional<Header> header = DecodeHeader(code);
  if (!header) return std::nullopt;
  size_t bytes = 0;
  bool is_vector = false;
  if (header->map == Map::kOneByte) {
    bytes = OneByteWidth(*header);
  } else if (header->map == Map::k0F) {
    bytes = TwoByteIntegerWidth(*header);
    is_vector = bytes == 0;
    if (is_vector) bytes = TwoByteVectorWidth(*header);
  } else {
    is_vector = true;
    bytes = ThreeByteWidth(*header);
  }
  if (bytes == 0) return std::nullopt;
  if (header->broadcasts) bytes = header->element_bytes();
  const std::optional<uintptr_t> address =
      Address(*header, header->is_evex ? bytes : 1, registers);
  if (!address) return std::nullopt;
  return MemoryOperand{*address, bytes, is_vector};
}

std::optional<RepeatedString> DecodeRepeatedString(const uint8_t* code) {
  const std::optional<Header> header = DecodeHeader(code);
  if (!header || header->map != Map::kOneByte ||
      header->prefix != Prefix::kF3) {
    return std::nullopt;
  }
  const bool is_move = header->In(0xA4, 0xA5);
  if (!is_move && !header->In(0xAA, 0xAB)) return std::nullopt;
  return RepeatedString{is_move, header->byte_or_integer()};
}

}  // namespace mgpu::sim::host::x86
