#include "sim/cpp/front_end.h"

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
  CppFunction(const Chip& chip, const CppKernelImage& image)
      : chip_(chip),
        name_(image.name),
        sizes_(image.parameter_sizes,
               image.parameter_sizes + image.parameter_count),
        image_(image) {
    image_.name = name_.c_str();
    image_.parameter_sizes = sizes_.data();
  }
  ~CppFunction() override { image_.release(image_.closure); }

  std::string_view name() const override { return name_; }

  Result<std::unique_ptr<Launch>> Prepare(
      const LaunchConfig& config) const override {
    return PrepareCppLaunch(chip_, image_, config);
  }

 private:
  const Chip& chip_;
  const std::string name_;
  const std::vector<size_t> sizes_;
  CppKernelImage image_;
};

class CppModule final : public Module {
 public:
  CppModule(const Chip& chip, const CppKernelImage& image)
      : function_(std::make_shared<CppFunction>(chip, image)) {}

  Result<std::shared_ptr<Function>> Find(std::string_view name) const override {
    if (name == function_->name()) return function_;
    return Fail(Kind::kInvalidArgument,
                "the module has no kernel {}, only the C++ kernel {}",
                QuotedSymbol(name), QuotedSymbol(function_->name()));
  }

 private:
  const std::shared_ptr<Function> function_;
};

class CppFrontEnd final : public FrontEnd {
 public:
  explicit CppFrontEnd(const Chip& chip) : chip_(chip) {}

  bool Recognizes(const ModuleImage& image) const override {
    return ProbedMemory(image.data)
        .StartsWith(
            {CppKernelImage::kMagic.data(), CppKernelImage::kMagic.size()});
  }

  Result<std::unique_ptr<Module>> Load(const ModuleImage& image,
                                       int /*device*/) override {
    return std::make_unique<CppModule>(
        chip_, *static_cast<const CppKernelImage*>(image.data));
  }

 private:
  const Chip& chip_;
};

}  // namespace

std::unique_ptr<FrontEnd> MakeCppFrontEnd(const Chip& chip) {
  return std::make_unique<CppFrontEnd>(chip);
}

}  // namespace mgpu::sim
