#include "sim/cpp/cpp_module.h"

#include <string>
#include <string_view>
#include <vector>

#include "mgpu/cpp_kernel.h"
#include "sim/cpp/cpp_launch.h"
#include "support/format.h"
#include "support/probed_memory.h"

namespace mgpu::sim {
namespace {

class CppFunction final : public Function {
 public:
  explicit CppFunction(const CppKernelImage& image)
      : name_(image.name),
        sizes_(image.parameter_sizes,
               image.parameter_sizes + image.parameter_count),
        image_(image) {
    image_.name = name_.c_str();
    image_.parameter_sizes = sizes_.data();
  }
  ~CppFunction() override { image_.release(image_.closure); }

  std::string_view name() const override { return name_; }

  Result<std::unique_ptr<exec::Launch>> Prepare(
      const LaunchConfig& config) const override {
    return PrepareCppLaunch(image_, config);
  }

 private:
  const std::string name_;
  const std::vector<size_t> sizes_;
  CppKernelImage image_;
};

class CppModule final : public Module {
 public:
  explicit CppModule(const CppKernelImage& image)
      : function_(std::make_shared<CppFunction>(image)) {}

  Result<std::shared_ptr<Function>> Find(std::string_view name) const override {
    if (name == function_->name()) return function_;
    return Fail(Kind::kInvalidArgument,
                "the module has no kernel {}, only the C++ kernel {}",
                Quote(name), Quote(function_->name()));
  }

 private:
  const std::shared_ptr<Function> function_;
};

}  // namespace

bool IsCppKernel(const void* image) {
  return ProbedMemory(image).StartsWith(
      {CppKernelImage::kMagic.data(), CppKernelImage::kMagic.size()});
}

std::unique_ptr<Module> LoadCppKernel(const void* image) {
  return std::make_unique<CppModule>(
      *static_cast<const CppKernelImage*>(image));
}

}  // namespace mgpu::sim
