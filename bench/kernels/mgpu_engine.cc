#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/kernels/engine.h"

namespace mgpu::bench {
namespace {

class MgpuEngine final : public Engine {
 public:
  MgpuEngine(tools::Abi abi, std::string ptx, std::string mlir_ptx)
      : abi_(std::move(abi)),
        module_(abi_.ModuleLoadJIT(ptx.data(), 2)),
        mlir_module_(abi_.ModuleLoadJIT(mlir_ptx.data(), 2)),
        stream_(abi_.StreamCreate()) {}

  std::function<void()> Prepare(const Workload& workload) override {
    const bool is_mlir = workload.kernel.starts_with("mlir_");
    const uint64_t size = workload.size;
    std::vector<uint64_t> arguments;
    for (void*& buffer : buffers_) {
      if (buffer != nullptr) abi_.MemFree(buffer, stream_);
      buffer =
          abi_.MemAlloc(workload.words() * sizeof(uint32_t), stream_, false);
      const auto address = reinterpret_cast<uintptr_t>(buffer);
      arguments.push_back(address);
      // The rest of a square matrix's descriptor: pointer, offset, sizes,
      // strides.
      if (is_mlir) {
        arguments.insert(arguments.end(), {address, 0, size, size, size, 1});
      }
    }
    arguments.push_back(size);
    MgpuFunction function = abi_.ModuleGetFunction(
        is_mlir ? mlir_module_ : module_, std::string(workload.kernel).c_str());
    return [this, function, grid = workload.Grid(), block = workload.block,
            arguments]() mutable {
      std::vector<void*> pointers;
      pointers.reserve(arguments.size());
      for (uint64_t& argument : arguments) pointers.push_back(&argument);
      abi_.LaunchKernel(function, grid[0], grid[1], 1, block[0], block[1], 1, 0,
                        stream_, pointers.data(), nullptr, pointers.size());
      abi_.StreamSynchronize(stream_);
    };
  }

  void Write(size_t buffer, std::span<const uint32_t> words) override {
    abi_.Memcpy(buffers_[buffer], const_cast<uint32_t*>(words.data()),
                words.size_bytes(), stream_);
    abi_.StreamSynchronize(stream_);
  }

  void Read(size_t buffer, std::span<uint32_t> words) override {
    abi_.Memcpy(words.data(), buffers_[buffer], words.size_bytes(), stream_);
    abi_.StreamSynchronize(stream_);
  }

 private:
  tools::Abi abi_;
  MgpuModule module_;
  MgpuModule mlir_module_;
  MgpuStream stream_;
  std::array<void*, kBuffers> buffers_ = {};
};

}  // namespace

std::unique_ptr<Engine> MakeMgpuEngine(const tools::Abi& abi,
                                       const std::string& ptx,
                                       const std::string& mlir_ptx) {
  return std::make_unique<MgpuEngine>(abi, ptx, mlir_ptx);
}

}  // namespace mgpu::bench
