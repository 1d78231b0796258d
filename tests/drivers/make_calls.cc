// Usage: make_calls [stream|ptx|amd]...
// Makes a stream or loads a module for each word, and prints the backend's
// name.

#include <cstdio>
#include <span>
#include <string_view>

#include "conformance/kernels/images.h"
#include "mgpu/extensions.h"
#include "mgpu/mgpu.h"

int main(int argc, char** argv) {
  for (const std::string_view word : std::span(argv + 1, argc - 1)) {
    if (word == "stream") {
      mgpuStreamDestroy(mgpuStreamCreate());
    } else {
      const std::string_view image = word == "amd"
                                         ? mgpu::conformance::AmdImage()
                                         : mgpu::conformance::PtxImage();
      mgpuModuleUnload(mgpuModuleLoad(image.data(), image.size()));
    }
  }
  std::printf("ran on %s\n", mgpuBackendName());
}
