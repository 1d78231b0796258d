#include "conformance/kernels/images.h"

#include <string_view>

// The code objects in a bundle are aligned to pages from its start.
#define MGPU_EMBED(name, path)                                          \
  asm(".pushsection .rodata\n.balign 4096\n" #name ":\n.incbin \"" path \
      "\"\n" #name "_end:\n.byte 0\n.popsection");                      \
  extern "C" [[gnu::visibility("hidden")]] const char name[], name##_end[]

MGPU_EMBED(mgpu_ptx_image, MGPU_PTX_PATH);
MGPU_EMBED(mgpu_amd_image, MGPU_AMD_PATH);

namespace mgpu::conformance {

std::string_view PtxImage() { return {mgpu_ptx_image, mgpu_ptx_image_end}; }
std::string_view AmdImage() { return {mgpu_amd_image, mgpu_amd_image_end}; }

}  // namespace mgpu::conformance
