#include "sim/machine/memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/machine/window_search.h"
#include "sim/memory/buffer.h"
#include "support/format.h"
#include "support/random.h"

namespace mgpu::sim {
namespace {

class StoredArray final : public StoredValues {
 public:
  StoredArray(const std::byte* data, uint32_t size)
      : data_(data), size_(size) {}
  void Get(uint32_t lane, std::byte* bytes) const override {
    std::memcpy(bytes, data_ + size_t{lane} * size_, size_);
  }

 private:
  const std::byte* data_;
  uint32_t size_;
};

}  // namespace

bool BlockMemory::Bind() {
  const LaunchContext& launch = block_.launch();
  ForgetWindows();
  sites_.assign(launch.info.kernel->sites.size(), {});
  routes_.resize(std::max(routes_.size(), sites_.size()));
  local_row_bytes_ = block_.shape().padded_lanes * kLocalWordBytes;
  constexpr uint64_t kLine = AlignedBytes::kAlignment;
  const uint64_t shared_bytes = launch.info.shared_end;
  shared_stride_ =
      block_.bundled() == 1 ? 0 : (shared_bytes / kLine + 1) * kLine;
  return shared_.Reserve(shared_bytes +
                         shared_stride_ * (block_.bundled() - 1)) &&
         local_.Reserve(launch.code->frame_bytes * block_.shape().padded_lanes);
}

void BlockMemory::Start() {
  // What a block finds must not depend on which block ran here before it.
  const LaunchContext& launch = block_.launch();
  for (uint32_t i = 0; i < block_.bundled(); ++i) {
    std::byte* own = shared() + i * shared_stride_;
    for (const Region& region : launch.code->shared) {
      std::memset(own + region.address, 0, region.size);
    }
    if (launch.dynamic_shared_bytes != 0) {
      std::memset(own + launch.info.kernel->dynamic_shared_address, 0,
                  launch.dynamic_shared_bytes);
    }
  }
  if (launch.code->frame_bytes != 0) {
    std::memset(local_.data(), 0,
                launch.code->frame_bytes * block_.shape().padded_lanes);
  }
  stack_tops_.clear();
}

void BlockMemory::Spread(Access& access) {
  AccessScratch& scratch = block_.scratch();
  access.affine = nullptr;
  for (Piece& piece : std::span(scratch.pieces).first(access.pieces.size())) {
    const uint64_t own =
        block_.shape().tid_y[piece.first_lane] * shared_stride_;
    piece.offset += own;
    if (piece.step != Piece::Step::kScattered) continue;
    for (uint32_t i = 0; i < kChunkLanes; ++i) {
      scratch.offsets[piece.first_lane + i] += own;
    }
  }
}

void BlockMemory::ForgetWindows() {
  std::fill_n(windows_.begin(), std::min(windows_made_, kWindows), Window());
  windows_made_ = 0;
  ++generation_;
  saw_host_memory_ = false;
}

const Window* BlockMemory::Find(const Op& op, const Request& request,
                                uint32_t lane, uint64_t address) {
  const auto fits = [&](const Window& window) {
    return window.Contains(address, request.size) &&
           window.Allows(request.space, request.site->kind);
  };
  size_t& guess = sites_[request.site->id].guess;
  const Window* window = &windows_[guess];
  if (!fits(*window)) {
    const auto end = windows_.begin() + std::min(windows_made_, kWindows);
    const auto known = std::find_if(windows_.begin(), end, fits);
    if (known != end) {
      guess = known - windows_.begin();
      window = &*known;
    } else {
      const std::optional<Window> found =
          SearchWindow({block_, op, request, lane, address});
      if (!found) return nullptr;
      const Buffer* buffer = found->buffer;
      saw_host_memory_ |= buffer != nullptr && buffer->host_visible();
      // Each lane has a stack of its own, and any thread may free a heap block.
      if (found->kind == Window::Kind::kStack ||
          (buffer != nullptr && buffer->kind() == BufferKind::kDeviceHeap)) {
        window = &(passing_ = *found);
      } else {
        if (windows_made_ >= kWindows) ++generation_;
        guess = windows_made_++ % kWindows;
        window = &(windows_[guess] = *found);
      }
    }
  }
  if (address % request.alignment != 0) {
    FailMisaligned({block_, op, request, lane, address}, *window);
    return nullptr;
  }
  return window;
}

std::optional<CheckedBytes> BlockMemory::Resolve(const Op& op,
                                                 const Request& request,
                                                 uint32_t lane,
                                                 uint64_t address) {
  const Window* window = Find(op, request, lane, address);
  if (window == nullptr) return std::nullopt;
  if (window->is_local()) {
    block_.FailOn(op, lane, Kind::kOutOfBounds,
                  "in local memory, which this instruction cannot reach",
                  "Give it an address in global or shared memory.", "accessed");
    return std::nullopt;
  }
  const uint64_t offset = address - window->origin;
  return CheckedBytes{window->memory + offset, window->buffer,
                      window->kind == Window::Kind::kShared, window->rank,
                      offset};
}

bool BlockMemory::Load(const Op& op, const Request& request,
                       const LaneMask& lanes, const uint64_t* addresses,
                       std::byte* data) {
  if (rehearsed_ != nullptr) {
    lanes.ForEach([&](uint32_t lane) {
      if (const auto place = Resolve(op, request, lane, addresses[lane])) {
        std::memcpy(data + size_t{lane} * request.size,
                    rehearsed_->Read(request, lane, *place), request.size);
      }
    });
    return !block_.failed();
  }
  for (AccessWalk walk(block_, op, request, lanes, addresses); walk.Next();) {
    walk.ReadAll(data);
  }
  return !block_.failed();
}

bool BlockMemory::Store(const Op& op, const Request& request,
                        const LaneMask& lanes, const uint64_t* addresses,
                        const std::byte* data) {
  if (rehearsed_ != nullptr) {
    lanes.ForEach([&](uint32_t lane) {
      if (const auto place = Resolve(op, request, lane, addresses[lane])) {
        rehearsed_->Write(lane, *place,
                          {data + size_t{lane} * request.size, request.size});
      }
    });
    return !block_.failed();
  }
  const StoredArray values(data, request.size);
  AccessWalk walk(block_, op, request, lanes, addresses);
  walk.access().values = &values;
  while (walk.Next()) walk.WriteAll(data);
  return !block_.failed();
}

void BlockMemory::NoteLocalAccess(const AccessSite& site, uint64_t offset,
                                  uint32_t size) {
  if (undefined::Tracker* tracker = block_.undefined()) {
    tracker->OnLocalAccess(site, offset, size);
  }
}

bool BlockMemory::SetStackTop(const Op& op, uint32_t lane, uint64_t top) {
  const uint64_t frame_bytes = block_.launch().code->frame_bytes;
  const uint32_t lanes = block_.shape().padded_lanes;
  const uint64_t limit = block_.launch().info.chip->max_local_bytes;
  if (top > limit - frame_bytes) {
    block_.FailOn(
        op, lane, Kind::kOutOfMemory,
        Format("in a thread's stack, which is limited to {} bytes", limit),
        "Check for recursion without end, or for a large alloca.", "exhausted");
    return false;
  }
  if (!local_.Reserve((frame_bytes + top + kLocalWordBytes) * lanes)) {
    block_.FailOn(op, lane, Kind::kOutOfMemory,
                  "on the host, for the stacks of a block", "", "exhausted");
    return false;
  }
  stack_tops_.resize(lanes);
  if (const uint64_t old = stack_tops_[lane];
      top > old && block_.undefined() != nullptr) {
    block_.undefined()->OnNewLocal(frame_bytes + old, top - old,
                                   LaneMask::OfLane(lane));
  }
  stack_tops_[lane] = static_cast<uint32_t>(top);
  return true;
}

uint64_t BlockMemory::HashLocal() const {
  uint64_t hash = 0;
  uint32_t highest = 0;
  for (uint32_t top : stack_tops_) {
    hash = Mix(hash + 1) ^ top;
    highest = std::max(highest, top);
  }
  const uint64_t rows =
      (block_.launch().code->frame_bytes + highest + kLocalWordBytes - 1) /
      kLocalWordBytes;
  for (uint64_t at = 0; at < rows * local_row_bytes_; at += sizeof(uint64_t)) {
    uint64_t word;
    std::memcpy(&word, local_.data() + at, sizeof word);
    hash = Mix(hash + 1) ^ word;
  }
  return hash;
}

ObservedAccess::ObservedAccess(Block& block, const Request& request,
                               uint32_t lane, const CheckedBytes& place,
                               const std::byte* stored)
    : observer_(block.observer()), stored_(stored) {
  if (request.site->kind != AccessKind::kLoad) block.flow().NoteProgress();
  if (observer_ == nullptr || (place.buffer == nullptr && !place.is_shared)) {
    return;
  }
  Details& details = details_.emplace();
  details.lanes.Add(lane);
  details.piece = {
      place.offset, static_cast<uint16_t>(lane / kChunkLanes * kChunkLanes),
      static_cast<uint16_t>(1U << lane % kChunkLanes), Piece::Step::kSame};
  details.affine.base = place.offset;
  details.access = {.site = request.site,
                    .buffer = place.buffer,
                    .rank = place.rank,
                    .memory = place.bytes - place.offset,
                    .size = request.size,
                    .lanes = &details.lanes,
                    .all_lanes = block.shape().lanes == 1,
                    .begin = place.offset,
                    .end = place.offset + request.size,
                    .pieces = {&details.piece, 1},
                    .affine = &details.affine,
                    .values = stored != nullptr ? this : nullptr,
                    .completion = request.completion,
                    .barrier = request.barrier};
  observer_->BeforeAccess(details.access);
}

ObservedAccess::~ObservedAccess() {
  if (details_ && NeedsAfterAccess(details_->access)) {
    observer_->AfterAccess(details_->access);
  }
}

void ObservedAccess::Get(uint32_t /*lane*/, std::byte* bytes) const {
  std::memcpy(bytes, stored_, details_->access.size);
}

}  // namespace mgpu::sim
