// The host's stack above a call.

#ifndef MGPU_RUNTIME_CALLERS_H_
#define MGPU_RUNTIME_CALLERS_H_

namespace mgpu {

// The return addresses that follow `return_address` on this thread's stack, up
// to a null. The list lives for ever. `local` is the address of any variable of
// the function that returns to `return_address`, the same one at each call.
const void* const* CallersOf(const void* return_address, const void* local);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_CALLERS_H_
