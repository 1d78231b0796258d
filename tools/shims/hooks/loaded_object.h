// What can be told of a program or library from its image in memory.

#ifndef MGPU_TOOLS_SHIMS_HOOKS_LOADED_OBJECT_H_
#define MGPU_TOOLS_SHIMS_HOOKS_LOADED_OBJECT_H_

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace mgpu::hooks {

using Names = std::span<const std::string_view>;

bool StartsWithAny(std::string_view name, Names prefixes);

uintptr_t EndOf(const dl_phdr_info& object);

// Whether `object` uses a symbol from elsewhere with one of these prefixes.
bool Imports(const dl_phdr_info& object, Names prefixes);

// Whether code in an instrumented `object` could signal another thread behind
// the hooks' back. It could with an atomic instruction or a system call of its
// own, or in a function that stores outside its stack and calls no hook. Also
// true if the code cannot be read.
bool MaySignalUnseen(const dl_phdr_info& object);

}  // namespace mgpu::hooks

#endif  // MGPU_TOOLS_SHIMS_HOOKS_LOADED_OBJECT_H_
