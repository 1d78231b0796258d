#include "tools/shims/hooks/loaded_object.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "tools/shims/hooks/x86.h"

namespace mgpu::hooks {
namespace {

using Slots = std::vector<const uint8_t*>;

// Null if there is none of that `type`.
const uint8_t* FindSegment(const dl_phdr_info& object, uint32_t type) {
  for (const auto& header : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (header.p_type == type) {
      return reinterpret_cast<const uint8_t*>(object.dlpi_addr +
                                              header.p_vaddr);
    }
  }
  return nullptr;
}

// Where the loader puts the addresses of the imports with these prefixes.
Slots SlotsOfImports(const dl_phdr_info& object, Names prefixes) {
  std::array<uintptr_t, DT_NUM> tags = {};
  for (const auto* entry =
           reinterpret_cast<const ElfW(Dyn)*>(FindSegment(object, PT_DYNAMIC));
       entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
  }
  // The loader relocates these addresses unless they are read-only.
  const auto at = [&](int tag) {
    return tags[tag] + (tags[tag] < object.dlpi_addr ? object.dlpi_addr : 0);
  };
  const auto* const symbols = reinterpret_cast<const ElfW(Sym)*>(at(DT_SYMTAB));
  const auto* const names = reinterpret_cast<const char*>(at(DT_STRTAB));
  Slots slots;
  const auto search = [&](int table, int bytes) {
    for (const auto& relocation :
         std::span(reinterpret_cast<const ElfW(Rela)*>(at(table)),
                   tags[bytes] / sizeof(ElfW(Rela)))) {
      const auto& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx == SHN_UNDEF &&
          StartsWithAny(names + symbol.st_name, prefixes)) {
        slots.push_back(reinterpret_cast<const uint8_t*>(object.dlpi_addr +
                                                         relocation.r_offset));
      }
    }
  };
  search(DT_JMPREL, DT_PLTRELSZ);
  search(DT_RELA, DT_RELASZ);
  return slots;
}

// Whether it calls through one of `slots`, directly or by way of the PLT.
bool CallsThrough(const Instruction& instruction, const Slots& slots) {
  constexpr uint32_t kCall = 0xe8;
  constexpr uint32_t kIndirect = 0xff;
  constexpr uint32_t kEndBranch = 0x11e;
  std::optional<Instruction> jump = instruction;
  if (instruction.opcode == kCall) {
    jump = Decode(instruction.target);
    if (jump && jump->opcode == kEndBranch) jump = Decode(jump->end);
  }
  return jump && jump->opcode == kIndirect &&
         std::ranges::count(slots, jump->target) != 0;
}

bool IsAtomicOrSystemCall(const Instruction& instruction) {
  constexpr uint32_t kSystemCall = 0x105;
  const bool exchanges = (instruction.opcode | 1) == 0x87;
  return instruction.opcode == kSystemCall ||
         (instruction.may_share && (instruction.is_locked || exchanges));
}

// The integer `mov`s, and the ways to add to or set bits in a flag.
bool Stores(const Instruction& instruction) {
  const uint32_t opcode = instruction.opcode | 1;  // Of any size.
  const bool adds = opcode == 0x81 || opcode == 0x83 || opcode == 0xff;
  return instruction.may_share &&
         (opcode == 0x89 || opcode == 0xc7 || opcode == 0x01 ||
          opcode == 0x09 || (adds && instruction.extension < 2));
}

bool MaySignalUnseen(std::span<const uint8_t> function, const Slots& hooks) {
  bool stores = false;
  bool is_instrumented = false;
  for (const uint8_t* at = function.data();
       at < function.data() + function.size();) {
    const std::optional<Instruction> instruction = Decode(at);
    if (!instruction || IsAtomicOrSystemCall(*instruction)) return true;
    stores |= Stores(*instruction);
    is_instrumented = is_instrumented || CallsThrough(*instruction, hooks);
    at = instruction->end;
  }
  return stores && !is_instrumented;
}

}  // namespace

bool StartsWithAny(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return name.starts_with(prefix);
  });
}

uintptr_t EndOf(const dl_phdr_info& object) {
  uintptr_t end = 0;
  for (const auto& header : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    end = std::max(end, header.p_vaddr + header.p_memsz);
  }
  return object.dlpi_addr + end;
}

bool Imports(const dl_phdr_info& object, Names prefixes) {
  return !SlotsOfImports(object, prefixes).empty();
}

// The unwinder's table lists the functions. It holds its encodings, a pointer,
// a count, and then the offsets of each function and of its description.
bool MaySignalUnseen(const dl_phdr_info& object) {
  constexpr int32_t kUsualEncodings = 0x3b031b01;
  constexpr std::array<std::string_view, 1> kHooks = {"__tsan_"};
  const uint8_t* const base = FindSegment(object, PT_GNU_EH_FRAME);
  const auto* const table = reinterpret_cast<const int32_t*>(base);
  if (table == nullptr || table[0] != kUsualEncodings) return true;
  const Slots hooks = SlotsOfImports(object, kHooks);
  for (ptrdiff_t i = 0; i < table[2]; ++i) {
    const int32_t* const entry = table + 3 + 2 * i;
    const uint32_t bytes =
        reinterpret_cast<const uint32_t*>(base + entry[1])[3];
    if (MaySignalUnseen({base + entry[0], bytes}, hooks)) return true;
  }
  return false;
}

}  // namespace mgpu::hooks
