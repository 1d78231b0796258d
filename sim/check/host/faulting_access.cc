#include "sim/check/host/faulting_access.h"

#include <execinfo.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace mgpu::sim::host {
namespace {

constexpr greg_t kWriteFault = 2;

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
  const auto* const code =
      reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
  HostAccess access{
      .address = address,
      .bytes = 1,
      .is_write = (context.uc_mcontext.gregs[REG_ERR] & kWriteFault) != 0,
      // A return address is looked up one byte back.
      .return_address = code + 1};
  // After a jump to the protected memory there is no stack to unwind.
  if (address != reinterpret_cast<uintptr_t>(code) &&
      IsSupportLibrary(LibraryOf(code))) {
    access.return_address = UserCaller(code);
  }
  return access;
}

}  // namespace mgpu::sim::host
