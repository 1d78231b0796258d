#include "tools/shims/hooks/x86.h"

#include <cstddef>
#include <string_view>

namespace mgpu::hooks {
namespace {

// What follows each opcode, 32 to a line. A capital means a ModRM byte first.
//   . M nothing     b B 1 byte     w 2     e 3     d 4     o 8
//   z Z 2 or 4, by the operand size     v 2, 4 or 8
//   T as B or Z for `test`, and else as M     p a prefix     ? invalid
constexpr std::string_view kForms =
    "MMMMbz??MMMMbz??MMMMbz??MMMMbz??"
    "MMMMbzp?MMMMbzp?MMMMbzp?MMMMbzp?"
    "pppppppppppppppp................"
    "???MppppzZbB....bbbbbbbbbbbbbbbb"
    "BZ?BMMMMMMMMMMMM..........?....."
    "oooo....bz......bbbbbbbbvvvvvvvv"
    "BBw.??BZe.w..b?.MMMM???.MMMMMMMM"
    "bbbbbbbbdd?b....p.pp..TT......MM"
    // After 0F.
    "MMMM?.....?.?M.?MMMMMMMMMMMMMMMM"
    "MMMM????MMMMMMMM......?.????????"
    "MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM"
    "MMMMMMMMMMMMMMMMBBBBMMM.MMMMMMMM"
    "ddddddddddddddddMMMMMMMMMMMMMMMM"
    "...MBM??...MBMMMMMMMMMMMMMBMMMMM"
    "MMBMBBBM........MMMMMMMMMMMMMMMM"
    "MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM";
static_assert(kForms.size() == 0x200);

struct Prefixes {
  bool is_locked = false;
  bool is_short = false;
  bool is_thread_local = false;
  uint8_t rex = 0;
};

Prefixes ReadPrefixes(const uint8_t*& at) {
  Prefixes prefixes;
  for (; kForms[*at] == 'p'; ++at) {
    prefixes.is_locked |= *at == 0xf0;
    prefixes.is_short |= *at == 0x66;
    prefixes.is_thread_local |= *at == 0x64;
    if (*at >> 4 == 4) prefixes.rex = *at;
  }
  return prefixes;
}

uint32_t ReadOpcode(const uint8_t*& at) {
  uint32_t map = 0;
  if (at[0] == 0x0f) {
    map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
    at += map == 1 ? 1 : 2;
  } else if (at[0] == 0xc5) {  // VEX.
    map = 1;
    at += 2;
  } else if (at[0] == 0xc4 || at[0] == 0x62) {  // Long VEX, and EVEX.
    map = at[1] & 7;
    at += at[0] == 0xc4 ? 3 : 4;
  }
  return map << 8 | *at++;
}

// Returns the displacement, if it is relative to RIP.
const uint8_t* ReadModRm(const uint8_t*& at, const Prefixes& prefixes,
                         Instruction& instruction) {
  const uint32_t mode = *at >> 6;
  uint32_t base = *at & 7;
  instruction.extension = *at++ >> 3 & 7;
  if (mode == 3) return nullptr;
  const bool is_relative = mode == 0 && base == 5;
  if (base == 4) base = *at++ & 7;
  const bool has_base = mode != 0 || base != 5;
  const bool on_stack =
      has_base && (prefixes.rex & 1) == 0 && (base == 4 || base == 5);
  instruction.may_share = !on_stack && !prefixes.is_thread_local;
  const uint8_t* const displacement = at;
  at += mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0;
  return is_relative ? displacement : nullptr;
}

size_t ImmediateBytes(char form, const Prefixes& prefixes) {
  const bool is_long = (prefixes.rex & 8) != 0;
  const size_t sized = prefixes.is_short && !is_long ? 2 : 4;
  if (form == 'b' || form == 'B') return 1;
  if (form == 'z' || form == 'Z') return sized;
  if (form == 'v') return is_long ? 8 : sized;
  return form == 'w'   ? 2
         : form == 'e' ? 3
         : form == 'd' ? 4
         : form == 'o' ? 8
                       : 0;
}

}  // namespace

std::optional<Instruction> Decode(const uint8_t* code) {
  const Prefixes prefixes = ReadPrefixes(code);
  const uint32_t opcode = ReadOpcode(code);
  Instruction instruction{.opcode = opcode, .is_locked = prefixes.is_locked};
  char form = opcode < kForms.size() ? kForms[opcode]
              : opcode >> 8 == 3     ? 'B'
                                     : 'M';
  if (form == '?') return std::nullopt;
  const uint8_t* relative = form == 'd' ? code : nullptr;
  if ('A' <= form && form <= 'Z') {
    relative = ReadModRm(code, prefixes, instruction);
  }
  if (form == 'T' && instruction.extension < 2) {
    form = opcode == 0xf6 ? 'B' : 'Z';
  }
  instruction.end = code + ImmediateBytes(form, prefixes);
  if (relative != nullptr) {
    uint32_t distance = 0;
    for (int i = 3; i >= 0; --i) distance = distance << 8 | relative[i];
    instruction.target = instruction.end + static_cast<int32_t>(distance);
  }
  return instruction;
}

}  // namespace mgpu::hooks
