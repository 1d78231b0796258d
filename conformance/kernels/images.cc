#include "conformance/kernels/images.h"

#include <string_view>

#define MGPU_STRING(path) #path
#define MGPU_INCLUDE(path) ".incbin \"" MGPU_STRING(path) "\"\n"

// The code objects in a bundle are aligned to pages from its start.
// clang-format off
asm(".pushsection .rodata\n"
    ".balign 4096\n"
    "mgpu_amd_image:\n" MGPU_INCLUDE(MGPU_AMD_PATH)
    "mgpu_ptx_image:\n" MGPU_INCLUDE(MGPU_PTX_PATH)
    ".byte 0\n"
    ".popsection");
// clang-format on

extern "C" [[gnu::visibility("hidden")]] const char mgpu_amd_image[];
extern "C" [[gnu::visibility("hidden")]] const char mgpu_ptx_image[];

namespace mgpu::conformance {

const char* PtxImage() { return mgpu_ptx_image; }
std::string_view AmdImage() { return {mgpu_amd_image, mgpu_ptx_image}; }

}  // namespace mgpu::conformance
