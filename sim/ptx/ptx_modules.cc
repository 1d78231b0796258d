#include "sim/ptx/ptx_modules.h"

#include <utility>

#include "runtime/call.h"
#include "runtime/image/image.h"
#include "sim/ptx/loaded_module.h"
#include "sim/ptx/parse/loader.h"

namespace mgpu::sim {
namespace {

constexpr size_t kMaxEntries = 256;
constexpr size_t kMaxTextBytes = size_t{32} << 20;

class PtxFunction final : public Function {
 public:
  PtxFunction(exec::Interpreter& interpreter,
              std::shared_ptr<const exec::LoadedModule> module,
              const exec::Kernel& kernel)
      : interpreter_(interpreter),
        module_(std::move(module)),
        kernel_(kernel) {}

  std::string_view name() const override { return kernel_.name(); }

  Result<std::unique_ptr<exec::Launch>> Prepare(
      const LaunchConfig& config) const override {
    return interpreter_.Prepare(module_, kernel_, config, CurrentCall());
  }

 private:
  exec::Interpreter& interpreter_;
  const std::shared_ptr<const exec::LoadedModule> module_;
  const exec::Kernel& kernel_;
};

class PtxModule final : public Module {
 public:
  PtxModule(exec::Interpreter& interpreter,
            std::shared_ptr<const exec::LoadedModule> module)
      : interpreter_(interpreter), module_(std::move(module)) {}

  Result<std::shared_ptr<Function>> Find(std::string_view name) const override {
    MGPU_ASSIGN_OR_RETURN(const exec::Kernel* kernel,
                          module_->program().FindKernel(name));
    return std::make_shared<PtxFunction>(interpreter_, module_, *kernel);
  }

 private:
  exec::Interpreter& interpreter_;
  const std::shared_ptr<const exec::LoadedModule> module_;
};

}  // namespace

Result<std::unique_ptr<Module>> PtxModules::Load(const ModuleImage& image,
                                                 int device) {
  MGPU_ASSIGN_OR_RETURN(auto program, Compile(image));
  MGPU_ASSIGN_OR_RETURN(
      auto loaded, exec::LoadedModule::Load(std::move(program), memory_, device,
                                            CurrentCall()));
  return std::make_unique<PtxModule>(interpreter_, std::move(loaded));
}

Result<std::shared_ptr<const exec::Program>> PtxModules::Compile(
    const ModuleImage& image) {
  const size_t size_hint = image.size_hint.value_or(0);
  MGPU_ASSIGN_OR_RETURN(const Image found, InspectImage(image.data, size_hint));
  if (auto known = Recall(found.bytes)) return known;
  MGPU_ASSIGN_OR_RETURN(auto parsed, ptx::LoadModule(image.data, size_hint));
  MGPU_ASSIGN_OR_RETURN(auto program, interpreter_.Compile(std::move(parsed)));
  Remember(found.bytes, program);
  return program;
}

std::shared_ptr<const exec::Program> PtxModules::Recall(
    std::string_view image) {
  const std::lock_guard lock(mutex_);
  const auto found = by_image_.find(image);
  if (found == by_image_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->program;
}

void PtxModules::Remember(std::string_view image,
                          std::shared_ptr<const exec::Program> program) {
  const std::lock_guard lock(mutex_);
  if (by_image_.contains(image)) return;  // Another thread was first.
  text_bytes_ += program->module().text.size();
  entries_.push_front({std::string(image), std::move(program)});
  by_image_.emplace(entries_.front().image, entries_.begin());
  while (entries_.size() > kMaxEntries ||
         (entries_.size() > 1 && text_bytes_ > kMaxTextBytes)) {
    text_bytes_ -= entries_.back().program->module().text.size();
    by_image_.erase(entries_.back().image);
    entries_.pop_back();
  }
}

}  // namespace mgpu::sim
