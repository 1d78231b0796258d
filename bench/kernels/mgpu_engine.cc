#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bench/kernels/engine.h"
#include "mgpu/mgpu.h"

namespace mgpu::bench {
namespace {

MgpuModule Load(std::string ptx) { return mgpuModuleLoadJIT(ptx.data(), 2); }

class MgpuEngine final : public Engine {
 public:
  MgpuEngine(const std::string& ptx, const std::string& mlir_ptx)
      : module_(Load(ptx)),
        mlir_module_(Load(mlir_ptx)),
        stream_(mgpuStreamCreate()) {
    for (void*& buffer : buffers_) {
      buffer = mgpuMemAlloc(kBufferWords * sizeof(float), stream_, false);
    }
  }

  void Write(size_t buffer, std::span<const float> words) override {
    mgpuMemcpy(buffers_[buffer], const_cast<float*>(words.data()),
               words.size_bytes(), stream_);
    mgpuStreamSynchronize(stream_);
  }

  void Read(size_t buffer, std::span<float> words) override {
    mgpuMemcpy(words.data(), buffers_[buffer], words.size_bytes(), stream_);
    mgpuStreamSynchronize(stream_);
  }

  std::function<void()> Prepare(const Call& call) override {
    const bool is_mlir = call.kernel.starts_with("mlir_");
    std::vector<uint64_t> arguments;
    for (void* buffer : buffers_) {
      const auto address = reinterpret_cast<uintptr_t>(buffer);
      arguments.push_back(address);
      // The rest of a square matrix's descriptor: pointer, offset, sizes,
      // strides.
      if (is_mlir) {
        arguments.insert(arguments.end(),
                         {address, 0, call.size, call.size, call.size, 1});
      }
    }
    arguments.push_back(call.size);
    MgpuFunction function = mgpuModuleGetFunction(
        is_mlir ? mlir_module_ : module_, call.kernel.c_str());
    return [this, function, call, arguments]() mutable {
      std::vector<void*> pointers;
      pointers.reserve(arguments.size());
      for (uint64_t& argument : arguments) pointers.push_back(&argument);
      mgpuLaunchKernel(function, call.grid[0], call.grid[1], 1, call.block[0],
                       call.block[1], 1, 0, stream_, pointers.data(), nullptr,
                       pointers.size());
      mgpuStreamSynchronize(stream_);
    };
  }

  std::function<void()> PrepareEmpty() override {
    return [function = mgpuModuleGetFunction(module_, "empty")] {
      MgpuStream stream = mgpuStreamCreate();
      mgpuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr,
                       0);
      mgpuStreamSynchronize(stream);
      mgpuStreamDestroy(stream);
    };
  }

 private:
  MgpuModule module_;
  MgpuModule mlir_module_;
  MgpuStream stream_;
  std::array<void*, kBuffers> buffers_;
};

}  // namespace

std::unique_ptr<Engine> MakeMgpuEngine(const std::string& ptx,
                                       const std::string& mlir_ptx) {
  return std::make_unique<MgpuEngine>(ptx, mlir_ptx);
}

}  // namespace mgpu::bench
