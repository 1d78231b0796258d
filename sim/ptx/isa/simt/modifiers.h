// Modifiers that several of this package's families take.

#ifndef MGPU_SIM_PTX_ISA_SIMT_MODIFIERS_H_
#define MGPU_SIM_PTX_ISA_SIMT_MODIFIERS_H_

#include <cstddef>
#include <cstdint>

#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

// 1, unless it takes .v2, .v4 or .v8.
uint32_t TakeVectorLength(Decoder& d);
Type RequireAnyType(Decoder& d);

// Takes the hints to a GPU's caches, which change no result. With
// `.L2::cache_hint`, it takes the last operand too.
void TakeCacheHints(Decoder& d);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_MODIFIERS_H_
