// The compiled forms of kernels.h.

#ifndef MGPU_CONFORMANCE_KERNELS_IMAGES_H_
#define MGPU_CONFORMANCE_KERNELS_IMAGES_H_

#include <string_view>

namespace mgpu::conformance {

const char* PtxImage();

// A clang offload bundle with a code object for each recent AMD GPU.
std::string_view AmdImage();

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_KERNELS_IMAGES_H_
