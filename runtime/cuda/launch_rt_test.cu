// A real nvcc program that launches its kernel through mgpuLaunchKernelRT, and
// unloads a module after the driver has shut down. See launch_rt_test.sh.

#include <cstdio>
#include <cstdlib>

#include "mgpu/mgpu.h"

namespace {

__global__ void Scale(int* values, int factor) {
  values[threadIdx.x] = threadIdx.x * factor;
}

MgpuModule module = nullptr;

}  // namespace

int main() {
  // Registered before the driver's own exit handler, so it runs after it.
  std::atexit([] {
    mgpuStreamSynchronize(nullptr);
    mgpuModuleUnload(module);
  });
  module = mgpuModuleLoadJIT(
      ".version 7.0\n.target sm_52\n.address_size 64\n.entry k() { ret; }", 2);

  int results[4] = {};
  int factor = 3;
  MgpuStream stream = mgpuStreamCreate();
  void* values = mgpuMemAlloc(sizeof results, stream, 0);
  void* params[] = {&values, &factor};
  mgpuLaunchKernelRT(reinterpret_cast<const void*>(&Scale), 1, 1, 1, 4, 1, 1, 0,
                     stream, params, nullptr, 2);
  mgpuMemcpy(results, values, sizeof results, stream);
  mgpuStreamSynchronize(stream);
  std::printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}
