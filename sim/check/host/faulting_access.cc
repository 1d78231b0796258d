#include "sim/check/host/faulting_access.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "sim/check/host/x86_access.h"

namespace mgpu::sim::host {
namespace {

constexpr greg_t kWriteFault = 2;
constexpr greg_t kBackwardsFlag = 0x400;
// No variant of glibc's memmove is longer.
constexpr uintptr_t kMemmoveBytes = 2048;

const uint8_t* CodeOf(const ucontext_t& context) {
  return reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
}

x86::Registers RegistersOf(const ucontext_t& context) {
  constexpr std::array kOrder = {
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  x86::Registers registers;
  std::ranges::transform(kOrder, registers.begin(), [&](int name) {
    return context.uc_mcontext.gregs[name];
  });
  return registers;
}

// The file name of the library that holds `code`. Empty for the program, and
// for code from a JIT compiler. Unlike `dladdr`, this searches no symbols.
std::string_view LibraryOf(const void* code) {
  struct Search {
    uintptr_t address;
    std::string_view path;
  } search{reinterpret_cast<uintptr_t>(code)};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        Search& wanted = *static_cast<Search*>(data);
        for (const auto& part :
             std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (wanted.address - object->dlpi_addr - part.p_vaddr <
              part.p_memsz) {
            wanted.path = object->dlpi_name;
            return 1;
          }
        }
        return 0;
      },
      &search);
  return search.path.substr(search.path.rfind('/') + 1);
}

bool IsSupportLibrary(std::string_view name) {
  return name == LIBC_SO || name.starts_with("libstdc++.") ||
         name.starts_with("libc++.") || name.starts_with("libmlir_") ||
         name.starts_with("libmgpu_hooks.");
}

// glibc's string functions, memmove aside, load whole vectors that reach past
// the bytes that they were given.
bool MayReadTooMuch(const uint8_t* code) {
  static const auto memmove_start = [] {
    void* const library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    return reinterpret_cast<uintptr_t>(dlsym(library, "memmove"));
  }();
  return reinterpret_cast<uintptr_t>(code) - memmove_start >= kMemmoveBytes;
}

// The innermost caller of `code` that is not in a support library.
const void* UserCaller(const uint8_t* code) {
  std::array<void*, 48> stack;
  const std::span frames(stack.data(), backtrace(stack.data(), stack.size()));
  const auto caller =
      std::find_if(std::ranges::find(frames, code), frames.end(),
                   [](void* at) { return !IsSupportLibrary(LibraryOf(at)); });
  return caller == frames.end() ? code + 1 : *caller;
}

}  // namespace

HostAccess FaultingAccess(uintptr_t address, const ucontext_t& context) {
  const uint8_t* const code = CodeOf(context);
  HostAccess access{
      .address = address,
      .bytes = 1,
      .is_write = (context.uc_mcontext.gregs[REG_ERR] & kWriteFault) != 0,
      // A return address is looked up one byte back.
      .return_address = code + 1};
  // A jump to the protected memory.
  if (address == reinterpret_cast<uintptr_t>(code)) return access;
  const std::string_view library = LibraryOf(code);
  if (IsSupportLibrary(library)) access.return_address = UserCaller(code);
  const auto operand = x86::DecodeMemoryOperand(code, RegistersOf(context));
  if (!operand || address - operand->address >= operand->bytes ||
      (operand->is_vector && !access.is_write && library == LIBC_SO &&
       MayReadTooMuch(code))) {
    return access;
  }
  access.address = operand->address;
  access.bytes = operand->bytes;
  return access;
}

std::optional<StringChunk> NextStringChunk(const ucontext_t& context) {
  const greg_t* const registers = context.uc_mcontext.gregs;
  const auto string = x86::DecodeRepeatedString(CodeOf(context));
  if (!string || (registers[REG_EFL] & kBackwardsFlag) != 0) {
    return std::nullopt;
  }
  const auto elements_in_page = [&](uintptr_t address) {
    return (getpagesize() - address % getpagesize()) / string->element_bytes;
  };
  StringChunk chunk{.to = static_cast<uintptr_t>(registers[REG_RDI]),
                    .element_bytes = string->element_bytes};
  size_t elements =
      std::min<size_t>(registers[REG_RCX], elements_in_page(chunk.to));
  if (string->is_move) {
    chunk.from = registers[REG_RSI];
    elements = std::min(elements, elements_in_page(*chunk.from));
    // A move to just ahead of its source repeats what it has written.
    elements =
        std::min(elements, (chunk.to - *chunk.from) / chunk.element_bytes);
  }
  if (elements == 0) return std::nullopt;
  chunk.bytes = elements * chunk.element_bytes;
  return chunk;
}

void StringChunk::Run(std::byte* to_bytes, const std::byte* from_bytes,
                      ucontext_t& context) const {
  greg_t* const registers = context.uc_mcontext.gregs;
  if (from) {
    std::memmove(to_bytes, from_bytes, bytes);
    registers[REG_RSI] += bytes;
  } else {
    for (size_t offset = 0; offset < bytes; offset += element_bytes) {
      std::memcpy(to_bytes + offset, &registers[REG_RAX], element_bytes);
    }
  }
  registers[REG_RDI] += bytes;
  // At 0 the instruction, run again, does nothing.
  registers[REG_RCX] -= bytes / element_bytes;
}

}  // namespace mgpu::sim::host
