#include "sim/cpp/cpp_launch.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/launch_arguments.h"
#include "sim/kernel/launch_limits.h"
#include "sim/kernel/observer.h"
#include "sim/memory/memory.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

constexpr uint64_t kThreadsPerQuantum = 16384;

Xyz ToXyz(const Index3& index) { return {index.x, index.y, index.z}; }

// It is also the `Thread` that the kernel sees, and the values of its stores.
class CppLaunch final : public Launch, private Thread, private StoredValues {
 public:
  CppLaunch(const Chip& chip, const CppKernelImage& kernel,
            const LaunchConfig& config)
      : chip_(chip),
        kernel_(kernel),
        call_(CurrentCall()),
        grid_(ToIndex3(config.grid)),
        block_(ToIndex3(config.block)) {
    grid_size = ToXyz(grid_);
    block_size = ToXyz(block_);
    names_->name = kernel.name;
    // Sites are added as they run, and a kernel with none is not watched.
    names_->sites.emplace_back();
  }

  ~CppLaunch() override { EndWaitingBlocks(); }

  // A type's alignment is unknown here, but it divides the type's size.
  Status CopyArguments(const LaunchConfig& config) {
    std::vector<ArgumentPlace> places;
    size_t widest = 1;
    size_t end = 0;
    for (const size_t size :
         std::span(kernel_.parameter_sizes, kernel_.parameter_count)) {
      const size_t alignment = std::max(size & -size, sizeof(void*));
      widest = std::max(widest, alignment);
      places.push_back({(end + alignment - 1) & -alignment, size});
      end = places.back().offset + size;
    }
    storage_.resize(end + widest - 1);
    arguments_ = std::span(storage_).subspan(
        -reinterpret_cast<uintptr_t>(storage_.data()) % widest, end);
    for (const ArgumentPlace& place : places) {
      pointers_.push_back(arguments_.data() + place.offset);
    }
    return sim::CopyArguments(kernel_.name, config, places, arguments_);
  }

  std::span<const std::byte> arguments() const override { return arguments_; }
  const Finding& finding() const override { return finding_; }

  void Start(const MemoryView& view, LaunchObserver* observer,
             std::optional<uint64_t> seed) override {
    view_ = &view;
    observer_ = observer;
    rotation_ = seed.value_or(0) >> 1;
    if (observer_ != nullptr) {
      observer_->OnLaunch({.kernel = names_,
                           .grid = grid_,
                           .block = block_,
                           .cluster = {1, 1, 1},
                           .chip = &chip_});
    }
  }

  State Run() override {
    changed_ = false;
    read_device_ = false;
    read_host_ = false;
    if (blocks_begun_ < grid_.Volume()) {
      BeginBlocks();
    } else {
      for (const Block& block : std::exchange(waiting_, {})) {
        if (block.observer != nullptr) block.observer->OnResume(0);
        RunBlock(block);
      }
    }
    if (faulted_) {
      EndWaitingBlocks();
      return State::kFaulted;
    }
    if (blocks_begun_ < grid_.Volume()) return State::kRunnable;
    if (waiting_.empty()) return State::kFinished;
    if (changed_) return State::kPolling;
    // One that reads no buffer waits for a variable of the host's.
    return read_device_ && !read_host_ ? State::kParkedOnDevice
                                       : State::kParkedOnHost;
  }

 private:
  struct Block {
    Index3 position;
    LaneMask lanes;  // Those that are still to run.
    BlockObserver* observer = nullptr;
  };

  void BeginBlocks() {
    changed_ = true;
    for (uint64_t threads = 0; threads < kThreadsPerQuantum &&
                               blocks_begun_ < grid_.Volume() && !faulted_;
         threads += block_.Volume()) {
      const uint64_t index = (blocks_begun_++ + rotation_) % grid_.Volume();
      Block block{grid_.Position(index), LaneMask::First(block_.Volume())};
      if (observer_ != nullptr) {
        block.observer =
            observer_->BeginBlock({block.position, index, index}, 0);
      }
      RunBlock(block);
    }
  }

  void RunBlock(const Block& block) {
    block_index = ToXyz(block.position);
    block_observer_ = block.observer;
    again_ = {};
    for (uint32_t i = 0; i < block_.Volume() && !faulted_; ++i) {
      lane_ = (i + rotation_) % block_.Volume();
      if (block.lanes.Has(lane_)) RunThread();
    }
    changed_ |= again_ != block.lanes;
    if (!again_.empty()) {
      waiting_.push_back({block.position, again_, block.observer});
    }
    if (block.observer == nullptr) return;
    again_.empty() ? block.observer->OnEnd() : block.observer->OnPause();
  }

  void RunThread() {
    thread_index = ToXyz(block_.Position(lane_));
    try {
      kernel_.run(kernel_.closure, *this, pointers_.data());
    } catch (const std::exception& exception) {
      Trap(Format("uncaught exception: {}", exception.what()).c_str(), {"", 0});
    } catch (...) {
      Trap("uncaught exception", {"", 0});
    }
  }

  void EndWaitingBlocks() {
    for (const Block& block : std::exchange(waiting_, {})) {
      if (block.observer != nullptr) block.observer->OnEnd();
    }
  }

  void RunAgain() override { again_.Add(lane_); }

  void Trap(const char* message, SourceLine line) override {
    Fault({.kind = Kind::kDeviceAssert,
           .summary = Printable(message),
           .notes = {NoteOf("raised", line)}});
  }

  void* Begin(Verb verb, const void* pointer, size_t size, size_t alignment,
              const void* stored, SourceLine line) override {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const bool reads_only = verb == Verb::kLoad || verb == Verb::kAtomicLoad;
    const char* const action = reads_only ? "read" : "written";
    if (faulted_) return nullptr;
    if (buffer_ == nullptr || !buffer_->Contains(address, size)) {
      const Lookup lookup = view_->Find(address, size);
      if (lookup.outcome != Lookup::Outcome::kHit) {
        Fault(ExplainMiss(lookup, address, size, NoteOf(action, line)));
        return nullptr;
      }
      buffer_ = lookup.buffer.get();
    }
    const uint64_t offset = address - buffer_->address();
    if (address % alignment != 0) {
      Fault({.kind = Kind::kMisaligned,
             .subject = Format("at byte {} of {}, an address that is no "
                               "multiple of {}",
                               offset, buffer_->Describe(), alignment),
             .origin = buffer_->origin(),
             .notes = {NoteOf(action, line)}});
      return nullptr;
    }
    changed_ |= !reads_only;
    (buffer_->host_visible() ? read_host_ : read_device_) = true;
    stored_ = stored;
    if (block_observer_ != nullptr) Announce(SiteOf(verb, line), offset, size);
    return buffer_->bytes() + offset;
  }

  void Announce(const AccessSite& site, uint64_t offset, uint32_t size) {
    const uint32_t in_chunk = lane_ % kChunkLanes;
    lanes_ = LaneMask::OfLane(lane_);
    piece_ = {offset, static_cast<uint16_t>(lane_ - in_chunk),
              static_cast<uint16_t>(1 << in_chunk), Piece::Step::kSame};
    affine_.base = offset;
    access_ = {.site = &site,
               .buffer = buffer_,
               .memory = buffer_->bytes(),
               .size = size,
               .lanes = &lanes_,
               .all_lanes = block_.Volume() == 1,
               .begin = offset,
               .end = offset + size,
               .pieces = {&piece_, 1},
               .affine = &affine_,
               .values = stored_ != nullptr ? this : nullptr};
    block_observer_->BeforeAccess(access_);
  }

  void End() override {
    if (block_observer_ != nullptr &&
        (access_.site->strong || access_.site->kind != AccessKind::kLoad)) {
      block_observer_->AfterAccess(access_);
    }
  }

  void Get(uint32_t /*lane*/, std::byte* bytes) const override {
    std::memcpy(bytes, stored_, access_.size);
  }

  // Sites become known only as they run.
  const AccessSite& SiteOf(Verb verb, SourceLine line) {
    const auto [entry, is_new] =
        sites_.try_emplace({line.file, line.line, verb});
    AccessSite& site = entry->second;
    if (!is_new) return site;
    const bool loads = verb == Verb::kLoad || verb == Verb::kAtomicLoad;
    const bool stores = verb == Verb::kStore || verb == Verb::kAtomicStore;
    site.id = names_->sites.size();
    site.kind = loads    ? AccessKind::kLoad
                : stores ? AccessKind::kStore
                         : AccessKind::kReadModifyWrite;
    site.strong = verb != Verb::kLoad && verb != Verb::kStore;
    site.acquire = site.strong && !stores;
    site.release = site.strong && !loads;
    names_->sites.push_back(LocationOf(line));
    return site;
  }

  static KernelLocation LocationOf(SourceLine line) {
    return {.file = line.file, .line = line.line, .site = line.line};
  }

  Note NoteOf(const char* action, SourceLine line) const {
    return {Format("{} by <thread> of <kernel>", action),
            call_,
            LocationOf(line),
            {.kernel = kernel_.name,
             .block = {block_index.x, block_index.y, block_index.z},
             .thread = {thread_index.x, thread_index.y, thread_index.z}}};
  }

  void Fault(Finding finding) {
    if (std::exchange(faulted_, true)) return;
    finding_ = std::move(finding);
    finding_.kernels = {kernel_.name};
  }

  const Chip& chip_;
  const CppKernelImage& kernel_;
  const Call call_;
  const Index3 grid_;
  const Index3 block_;
  std::vector<std::byte> storage_;
  std::span<std::byte> arguments_;  // In `storage_`.
  std::vector<void*> pointers_;     // To each argument.
  const std::shared_ptr<KernelInfo> names_ = std::make_shared<KernelInfo>();
  std::map<std::tuple<const void*, uint32_t, Verb>, AccessSite> sites_;

  const MemoryView* view_ = nullptr;
  LaunchObserver* observer_ = nullptr;
  uint64_t rotation_ = 0;  // Of the order of blocks, and of threads.
  uint64_t blocks_begun_ = 0;
  std::vector<Block> waiting_;
  bool faulted_ = false;
  Finding finding_;

  // What this quantum did.
  bool changed_ = false;
  bool read_device_ = false;
  bool read_host_ = false;

  // The running thread, and its latest access.
  BlockObserver* block_observer_ = nullptr;
  uint32_t lane_ = 0;
  LaneMask again_;
  const Buffer* buffer_ = nullptr;
  const void* stored_ = nullptr;
  LaneMask lanes_;
  Piece piece_ = {};
  Affine affine_;
  Access access_;
};

}  // namespace

Result<std::unique_ptr<Launch>> PrepareCppLaunch(const Chip& chip,
                                                 const CppKernelImage& kernel,
                                                 const LaunchConfig& config) {
  MGPU_RETURN_IF_ERROR(CheckLaunchLimits(chip, config));
  if (config.cluster || config.shared_bytes != 0 || config.extra != nullptr) {
    return Fail(Kind::kUnsupported,
                "clusters, shared memory and `extra` for the C++ kernel {}",
                QuotedSymbol(kernel.name));
  }
  auto launch = std::make_unique<CppLaunch>(chip, kernel, config);
  MGPU_RETURN_IF_ERROR(launch->CopyArguments(config));
  return launch;
}

}  // namespace mgpu::sim
