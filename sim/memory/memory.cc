#include "sim/memory/memory.h"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "support/probed_memory.h"

namespace mgpu::sim {
namespace {

using Outcome = Lookup::Outcome;

// How many freed buffers are remembered, and how large they may be together.
constexpr size_t kQuarantinedBuffers = 8192;
constexpr uint64_t kQuarantinedBytes = uint64_t{16} << 30;
constexpr size_t kRememberedRegistrations = 64;

// Registered memory has no gaps around it, but `malloc` keeps this many bytes
// between two blocks. Further out, another of the program's arrays may start.
constexpr uint64_t kRegisteredGap = 8;

std::mutex forking;  // Held throughout a fork.
Memory* latest = nullptr;

// Whether `address` lies in `buffer` or within `gap` bytes of it.
bool IsNear(const Buffer& buffer, uint64_t address, uint64_t gap) {
  return address - (buffer.address() - gap) < buffer.size() + 2 * gap;
}

// The buffer of `buffers` that holds `address`, or else one within its `gap`.
template <typename Map, typename Gap>
std::shared_ptr<Buffer> Nearby(const Map& buffers, uint64_t address, Gap gap) {
  const auto after = buffers.upper_bound(address);
  if (after != buffers.begin()) {
    const std::shared_ptr<Buffer>& before = std::prev(after)->second;
    if (IsNear(*before, address, gap(*before))) return before;
  }
  if (after != buffers.end() &&
      IsNear(*after->second, address, gap(*after->second))) {
    return after->second;
  }
  return nullptr;
}

}  // namespace

Memory::Memory(const Options& options)
    : device_bytes_(options.device_memory),
      used_bytes_(options.devices),
      moments_(1) {
  static std::once_flag first;
  std::call_once(
      first, pthread_atfork, BeginFork, [] { EndFork(/*in_child=*/false); },
      [] { EndFork(/*in_child=*/true); });
  const std::lock_guard lock(forking);
  latest = this;
}

// A child could not release an exclusive lock, which knows its owner's thread.
void Memory::BeginFork() {
  forking.lock();
  if (latest == nullptr) return;
  latest->mutex_.lock_shared();
  for (const auto& [address, buffer] : latest->allocated_) {
    if (buffer->kind() == BufferKind::kHostShared &&
        buffer->gone_from_ == Buffer::kNever) {
      latest->addresses_.CopyForChild(*buffer);
    }
  }
}

void Memory::EndFork(bool in_child) {
  if (latest != nullptr) {
    latest->addresses_.EndFork(in_child);
    latest->mutex_.unlock_shared();
  }
  if (in_child) latest = nullptr;
  forking.unlock();
}

Memory::~Memory() {
  if (const std::lock_guard lock(forking); latest == this) latest = nullptr;
  for (const auto& [address, buffer] : allocated_) {
    if (buffer->bytes_ != nullptr) addresses_.Drop(*buffer);
  }
}

Result<Buffer*> Memory::Allocate(Buffer::Description description) {
  const std::lock_guard lock(mutex_);
  const uint64_t size = description.size;
  uint64_t& used = used_bytes_[description.device];
  if (size > device_bytes_ - used) {
    return Fail(Kind::kOutOfMemory,
                "cannot allocate {} bytes: device {} has {} of its {} bytes "
                "free",
                size, description.device, device_bytes_ - used, device_bytes_)
        .WithAdvice("MGPU_DEVICE_MEMORY sets the simulated device's size.");
  }
  std::optional place = addresses_.Place(description);
  if (!place) {
    while (!quarantine_.empty()) ForgetOldest();
    place = addresses_.Place(description);
  }
  if (!place) {
    return Fail(Kind::kOutOfMemory,
                "cannot allocate {} bytes: the host has no room to simulate "
                "them",
                size);
  }
  used += size;
  auto buffer = std::make_shared<Buffer>(
      std::move(description), ++buffers_made_, place->address, place->bytes);
  return allocated_.emplace(place->address, std::move(buffer))
      .first->second.get();
}

Result<Buffer*> Memory::Register(void* address, uint64_t size, int device,
                                 const Call& call) {
  const std::lock_guard lock(mutex_);
  const auto start = reinterpret_cast<uintptr_t>(address);
  if (addresses_.Holds(start) || addresses_.Holds(start + size - 1)) {
    return Fail(Kind::kInvalidArgument,
                "cannot register {:#x}: it is memory from mgpuMemAlloc, which "
                "kernels can use as it is",
                start);
  }
  if (const auto after = registered_.lower_bound(start + size);
      after != registered_.begin()) {
    const Buffer& last = *std::prev(after)->second;
    if (last.address() + last.size() > start) {
      return Fail(Kind::kInvalidArgument,
                  "cannot register {} bytes at {:#x}: they overlap {}, which "
                  "is already registered",
                  size, start, last.Describe());
    }
  }
  auto buffer = std::make_shared<Buffer>(
      Buffer::Description{BufferKind::kRegistered, size, device, call},
      ++buffers_made_, start, static_cast<std::byte*>(address));
  return registered_.emplace(start, std::move(buffer)).first->second.get();
}

void Memory::Free(Buffer& buffer, const Call& call) {
  const std::lock_guard lock(mutex_);
  buffer.freed_by_ = call;
  buffer.gone_from_ = buffer.kind() == BufferKind::kDeviceHeap ? 0 : Now() + 1;
  moments_.back().freed = buffer.shared_from_this();
  moments_.emplace_back();
  if (buffer.kind() == BufferKind::kRegistered) {
    unregistered_.push_back(buffer.shared_from_this());
    registered_.erase(buffer.address());
  } else {
    used_bytes_[buffer.device()] -= buffer.size();
  }
  Reclaim();
}

Lookup Memory::Find(uint64_t address, uint64_t size) const {
  const std::shared_lock lock(mutex_);
  return FindAt(Now(), address, size);
}

std::vector<std::shared_ptr<Buffer>> Memory::LiveBuffers() const {
  const std::shared_lock lock(mutex_);
  std::vector<std::shared_ptr<Buffer>> live;
  for (const BufferMap* buffers : {&allocated_, &registered_}) {
    for (const auto& [address, buffer] : *buffers) {
      if (buffer->gone_from_ == Buffer::kNever) live.push_back(buffer);
    }
  }
  std::ranges::sort(live, {}, &Buffer::number);
  return live;
}

uint64_t Memory::Pin() {
  const std::lock_guard lock(mutex_);
  ++moments_.back().views;
  return Now();
}

void Memory::Unpin(uint64_t moment) {
  const std::lock_guard lock(mutex_);
  --moments_[moment - first_moment_].views;
  Reclaim();
}

Lookup Memory::FindAt(uint64_t moment, uint64_t address, uint64_t size) const {
  return addresses_.Holds(address) ? FindAllocated(moment, address, size)
                                   : FindRegistered(moment, address, size);
}

Lookup Memory::FindAllocated(uint64_t moment, uint64_t address,
                             uint64_t size) const {
  std::shared_ptr<Buffer> buffer =
      Nearby(allocated_, address, [](const Buffer& near) {
        return AddressAllocator::Gap(near.kind(), near.size());
      });
  Outcome outcome = Outcome::kNearMiss;
  if (buffer == nullptr) {
    outcome = addresses_.HandedOut(address) ? Outcome::kFreed : Outcome::kWild;
  } else if (moment >= buffer->gone_from_) {
    if (buffer->Contains(address, 1)) outcome = Outcome::kFreed;
  } else if (buffer->Contains(address, size)) {
    outcome = Outcome::kHit;
  }
  return {outcome, std::move(buffer)};
}

Lookup Memory::FindRegistered(uint64_t moment, uint64_t address,
                              uint64_t size) const {
  std::shared_ptr<Buffer> buffer = Nearby(
      registered_, address, [](const Buffer&) { return kRegisteredGap; });
  std::shared_ptr<Buffer> former;
  for (auto it = unregistered_.rbegin();
       it != unregistered_.rend() &&
       (buffer == nullptr || !buffer->Contains(address, 1));
       ++it) {
    if (moment < (*it)->gone_from_) {
      if (IsNear(**it, address, kRegisteredGap)) buffer = *it;
    } else if (former == nullptr && (*it)->Contains(address, 1)) {
      former = *it;
    }
  }
  if (buffer == nullptr || (former && !buffer->Contains(address, 1))) {
    const Outcome outcome = former ? Outcome::kUnregistered : Outcome::kHost;
    return {outcome, std::move(former)};
  }
  const Outcome outcome =
      buffer->Contains(address, size) ? Outcome::kHit : Outcome::kNearMiss;
  return {outcome, std::move(buffer)};
}

void Memory::Reclaim() {
  while (moments_.size() > 1 && moments_.front().views == 0) {
    Buffer& buffer = *moments_.front().freed;
    buffer.DropAttachments();
    if (buffer.kind() != BufferKind::kRegistered) {
      addresses_.Drop(buffer);
      quarantine_.push_back(&buffer);
      quarantined_bytes_ += buffer.size();
    }
    buffer.bytes_ = nullptr;
    moments_.pop_front();
    ++first_moment_;
  }
  while (quarantine_.size() > kQuarantinedBuffers ||
         (quarantine_.size() > 1 && quarantined_bytes_ > kQuarantinedBytes)) {
    ForgetOldest();
  }
  while (unregistered_.size() > kRememberedRegistrations &&
         unregistered_.front()->bytes_ == nullptr) {
    unregistered_.pop_front();
  }
}

void Memory::ForgetOldest() {
  const Buffer& buffer = *quarantine_.front();
  quarantine_.pop_front();
  quarantined_bytes_ -= buffer.size();
  addresses_.Forget(buffer);
  allocated_.erase(buffer.address());
}

// The copies are kept for good, since a parked kernel may point into them.
void Memory::WithHostMemoryCopied(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Buffer>> copied;
  for (const auto& [address, buffer] : registered_) copied.push_back(buffer);
  for (const std::shared_ptr<Buffer>& buffer : unregistered_) {
    if (buffer->bytes_ != nullptr) copied.push_back(buffer);
  }
  for (const std::shared_ptr<Buffer>& buffer : copied) {
    std::vector<std::byte>& copy = host_copies_.emplace_back(buffer->size());
    lock.unlock();  // A probe that fails may look the address up.
    const std::string_view remains =
        ProbedMemory(buffer->bytes_).Prefix(copy.size());
    CopyUnwatched(remains.data(), remains.size(), copy.data());
    lock.lock();
    buffer->bytes_ = copy.data();
  }
  lock.unlock();
  work();
  lock.lock();
  for (const std::shared_ptr<Buffer>& buffer : copied) {
    if (buffer->bytes_ == nullptr) continue;
    buffer->bytes_ = reinterpret_cast<std::byte*>(buffer->address());
  }
}

Lookup MemoryView::Find(uint64_t address, uint64_t size) const {
  const std::shared_lock lock(memory_.mutex_);
  Lookup lookup = memory_.FindAt(moment_, address, size);
  const Buffer* buffer = lookup.buffer.get();
  if (buffer == nullptr || buffer->kind() != BufferKind::kRegistered) {
    return lookup;
  }
  if (lookup.outcome == Outcome::kNearMiss && !buffer->Contains(address, 1) &&
      PointsInto(arguments_, address, 1)) {
    return {};
  }
  if (lookup.outcome == Outcome::kHit &&
      reinterpret_cast<uintptr_t>(buffer->bytes()) != buffer->address()) {
    found_copy_ = true;
  }
  return lookup;
}

bool PointsInto(std::span<const std::byte> arguments, uint64_t address,
                uint64_t size) {
  uint64_t word = 0;
  for (size_t at = 0; at + sizeof(word) <= arguments.size();
       at += sizeof(word)) {
    std::memcpy(&word, &arguments[at], sizeof(word));
    if (word - address < size) return true;
  }
  return false;
}

}  // namespace mgpu::sim
