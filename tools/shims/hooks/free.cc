// What a program that is linked with --wrap=free calls in place of `free`.
// Replacing `free` itself would get in the way of other allocators.

#include <malloc.h>

#include <cstdlib>

#include "tools/shims/hooks/hooks.h"

namespace mgpu::hooks {

// The allocator may put any byte of the block to another use at once.
MGPU_HOOK void __wrap_free(void* block) {
  Write(block, malloc_usable_size(block), MGPU_CALLER);
  std::free(block);
}

}  // namespace mgpu::hooks
