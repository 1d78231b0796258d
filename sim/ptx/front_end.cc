#include "sim/ptx/front_end.h"

#include <cstddef>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/image/image.h"
#include "sim/ptx/loaded_module.h"
#include "sim/ptx/parse/loader.h"
#include "sim/ptx/program.h"

namespace mgpu::sim::ptx {
namespace {

constexpr size_t kMaxEntries = 256;
constexpr size_t kMaxTextBytes = size_t{32} << 20;

// Up to LLVM 20, each launch loads and unloads its module. So the programs of
// the latest images are cached, by their contents; every load has variables of
// its own.
class PtxFrontEnd final : public FrontEnd {
 public:
  PtxFrontEnd(const ChipChoice& chips, Machine& machine, Memory& memory)
      : chips_(chips), machine_(machine), memory_(memory) {}

  bool Recognizes(const ModuleImage& /*image*/) const override { return true; }

  Result<std::unique_ptr<sim::Module>> Load(const ModuleImage& image,
                                            int device) override {
    const size_t size_hint = image.size_hint.value_or(0);
    MGPU_ASSIGN_OR_RETURN(const Image found,
                          InspectImage(image.data, size_hint));
    std::shared_ptr<const Program> program = Recall(found.bytes);
    if (program == nullptr) {
      MGPU_ASSIGN_OR_RETURN(
          auto parsed, LoadModule(image.data, size_hint, chips_.version()));
      MGPU_ASSIGN_OR_RETURN(const Chip* chip, chips_.For(parsed->target));
      MGPU_ASSIGN_OR_RETURN(const VectorOps* vectors, machine_.vectors());
      program = std::make_shared<Program>(std::move(parsed), *chip, *vectors);
      Remember(found.bytes, program);
    }
    return LoadProgram(std::move(program), machine_, memory_, device);
  }

 private:
  struct Entry {
    std::string image;
    std::shared_ptr<const Program> program;
  };

  std::shared_ptr<const Program> Recall(std::string_view image) {
    const std::lock_guard lock(mutex_);
    const auto found = by_image_.find(image);
    if (found == by_image_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->program;
  }

  void Remember(std::string_view image,
                std::shared_ptr<const Program> program) {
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

  const ChipChoice chips_;
  Machine& machine_;
  Memory& memory_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_image_;
  size_t text_bytes_ = 0;  // Of the entries' PTX.
};

}  // namespace

std::unique_ptr<FrontEnd> MakePtxFrontEnd(const ChipChoice& chips,
                                          Machine& machine, Memory& memory) {
  return std::make_unique<PtxFrontEnd>(chips, machine, memory);
}

}  // namespace mgpu::sim::ptx
