#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bench/kernels/engine.h"

namespace mgpu::bench {
namespace {

// A call that makes nothing gives null, which the next call refuses.
void Check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL error %d\n", status);
  std::exit(1);
}

cl_device_id FindDevice(std::string_view platform_name) {
  std::array<cl_platform_id, 16> platforms = {};
  Check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  cl_device_id device = nullptr;
  for (cl_platform_id platform : platforms) {
    if (platform == nullptr) break;
    std::array<char, 256> name;
    Check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(),
                            name.data(), nullptr));
    if (std::string_view(name.data()).starts_with(platform_name)) {
      Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    }
  }
  return device;
}

class OpenClEngine final : public Engine {
 public:
  OpenClEngine(std::string_view platform, const char* source) {
    cl_device_id device = FindDevice(platform);
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueue(context_, device, 0, nullptr);
    program_ =
        clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    Check(clBuildProgram(program_, 0, nullptr, "", nullptr, nullptr));
  }

  void Write(size_t buffer, std::span<const uint32_t> words) override {
    Check(clEnqueueWriteBuffer(queue_, buffers_[buffer], CL_TRUE, 0,
                               words.size_bytes(), words.data(), 0, nullptr,
                               nullptr));
  }

  void Read(size_t buffer, std::span<uint32_t> words) override {
    Check(clEnqueueReadBuffer(queue_, buffers_[buffer], CL_TRUE, 0,
                              words.size_bytes(), words.data(), 0, nullptr,
                              nullptr));
  }

  std::function<void()> Prepare(const Workload& workload) override {
    cl_kernel kernel =
        clCreateKernel(program_, std::string(workload.kernel).c_str(), nullptr);
    for (size_t i = 0; i < kBuffers; ++i) {
      if (buffers_[i] != nullptr) Check(clReleaseMemObject(buffers_[i]));
      buffers_[i] =
          clCreateBuffer(context_, CL_MEM_READ_WRITE,
                         workload.words() * sizeof(uint32_t), nullptr, nullptr);
      Check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers_[i]));
    }
    Check(
        clSetKernelArg(kernel, kBuffers, sizeof workload.size, &workload.size));
    return [this, kernel, grid = workload.Grid(), block = workload.block] {
      const size_t all[] = {grid[0] * block[0], grid[1] * block[1]};
      Check(clEnqueueNDRangeKernel(queue_, kernel, 2, nullptr, all,
                                   block.data(), 0, nullptr, nullptr));
      Check(clFinish(queue_));
    };
  }

 private:
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_;
  std::array<cl_mem, kBuffers> buffers_ = {};
};

}  // namespace

std::unique_ptr<Engine> MakeOpenClEngine(std::string_view platform,
                                         const std::string& source) {
  return std::make_unique<OpenClEngine>(platform, source.c_str());
}

}  // namespace mgpu::bench
