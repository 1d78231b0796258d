#include "sim/memory/memory.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <vector>

#include "support/probe.h"

namespace mgpu::sim {
namespace {

using Outcome = Lookup::Outcome;
using ::testing::HasSubstr;

size_t MappingCount() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

bool HostCanRead(const Buffer& buffer) {
  return ReadableBytes(reinterpret_cast<void*>(buffer.address()), 1) == 1;
}

class MemoryTest : public ::testing::Test {
 protected:
  Buffer& Allocate(uint64_t size, BufferKind kind = BufferKind::kDevice) {
    return *memory_.Allocate({kind, size}).value();
  }

  Finding Explain(uint64_t address, uint64_t size) {
    return ExplainMiss(memory_.Find(address, size), address, size,
                       Note{"read"});
  }

  Memory memory_{Options{.device_memory = uint64_t{4} << 30}};
};

TEST_F(MemoryTest, NamesAnOffsetThatWrappedOnlyInABufferThatWasGiven) {
  const uint64_t table = Allocate((uint64_t{2} << 30) + 64).address();
  const auto explain = [&](const uint64_t& argument, int64_t offset) {
    const MemoryView view(memory_, std::as_bytes(std::span(&argument, 1)));
    return view.Explain(view.Find(table + offset, 4), table + offset, 4, {});
  };
  const Finding wrapped = explain(table, INT32_MIN + 8);
  EXPECT_EQ(wrapped.kind, Kind::kOutOfBounds);
  EXPECT_THAT(wrapped.advice, HasSubstr("would reach byte 2147483656"));
  for (const Finding& other : {explain(0, INT32_MIN + 8), explain(table, -4),
                               explain(table, INT32_MIN + 64)}) {
    EXPECT_THAT(other.advice, testing::Not(HasSubstr("32-bit")));
  }
}

TEST_F(MemoryTest, MissesAreOneBugOnlyIfTheyDifferInNumbersAlone) {
  const auto identity = [&](uint64_t address, uint64_t size) {
    return Failure(ExplainMiss(memory_.Find(address, size), address, size, {}))
        .value()
        .ToFinding()
        .identity;
  };
  const uint64_t first = Allocate(64).address();
  const uint64_t second = Allocate(128).address();
  EXPECT_EQ(identity(first, 100), identity(second + 8, 200));
  EXPECT_NE(identity(first, 100), identity(first - 8, 4));
  EXPECT_NE(identity(first, 100), identity(0, 4));
  EXPECT_EQ(identity(0, 4), identity(0xab, 4));
}

TEST_F(MemoryTest, AnErrorsIdentityHasTheKindOfItsBufferButNotTheNumber) {
  const auto identity = [](const std::string& buffer) {
    return Fail(Kind::kInvalidArgument, "cannot free {}", buffer)
        .value()
        .ToFinding()
        .identity;
  };
  const std::string device = identity(Allocate(64).Describe());
  EXPECT_EQ(device, identity(Allocate(64).Describe()));
  EXPECT_NE(device, identity("registered buffer #1"));
}

TEST_F(MemoryTest, BoundsAreExactToTheByte) {
  for (const uint64_t size : {1, 100, 4096, 1 << 20}) {
    const uint64_t start = Allocate(size).address();
    Allocate(size);
    EXPECT_EQ(start % 256, 0);
    EXPECT_EQ(memory_.Find(start, size).outcome, Outcome::kHit);
    EXPECT_EQ(memory_.Find(start + size - 1, 1).outcome, Outcome::kHit);
    EXPECT_EQ(memory_.Find(start, size + 1).outcome, Outcome::kNearMiss);
    EXPECT_EQ(memory_.Find(start, UINT64_MAX).outcome, Outcome::kNearMiss);
    for (const uint64_t outside :
         {start - 1, start + size, start + 2 * size - 1}) {
      const Lookup lookup = memory_.Find(outside, 1);
      ASSERT_EQ(lookup.outcome, Outcome::kNearMiss);
      EXPECT_EQ(lookup.buffer->address(), start);
    }
  }
}

TEST_F(MemoryTest, OnlyHostSharedMemoryIsOpenToTheHost) {
  EXPECT_FALSE(HostCanRead(Allocate(64)));
  Buffer& shared = Allocate(64, BufferKind::kHostShared);
  auto* view = reinterpret_cast<std::byte*>(shared.address());
  view[5] = std::byte{7};
  ASSERT_EQ(mprotect(view, 64, PROT_NONE), 0);
  EXPECT_EQ(shared.bytes()[5], std::byte{7});
  ASSERT_EQ(mprotect(view, 64, PROT_READ), 0);
  memory_.Free(shared, {});
  EXPECT_FALSE(HostCanRead(shared));
}

TEST_F(MemoryTest, AViewKeepsWhatWasFreedAfterIt) {
  struct Tracker : Attachment {
    explicit Tracker(const Buffer& /*buffer*/) {}
  };
  Buffer& buffer = Allocate(64);
  const Tracker* tracker = &buffer.Attached<Tracker>();
  std::optional<MemoryView> before(memory_);
  memory_.Free(buffer, {});
  const MemoryView after(memory_);
  EXPECT_EQ(before->Find(buffer.address(), 4).outcome, Outcome::kHit);
  EXPECT_EQ(after.Find(buffer.address(), 4).outcome, Outcome::kFreed);
  EXPECT_EQ(buffer.FindAttached<Tracker>(), tracker);
  before.reset();
  EXPECT_EQ(buffer.bytes(), nullptr);
  EXPECT_EQ(buffer.FindAttached<Tracker>(), nullptr);
}

TEST_F(MemoryTest, AKernelsFreeTakesEffectAtOnce) {
  const MemoryView view(memory_);
  Buffer& block = Allocate(16, BufferKind::kDeviceHeap);
  EXPECT_EQ(view.Find(block.address(), 16).outcome, Outcome::kHit);
  memory_.Free(block, {});
  EXPECT_EQ(view.Find(block.address(), 16).outcome, Outcome::kFreed);
}

TEST_F(MemoryTest, RegisteredRangesMayTouchButNotOverlap) {
  std::array<char, 256> host = {};
  const auto base = reinterpret_cast<uintptr_t>(host.data());
  Buffer& first = *memory_.Register(&host[3], 10, 0, {}).value();
  EXPECT_TRUE(memory_.Register(&host[13], 10, 0, {}));
  EXPECT_FALSE(memory_.Register(&host[3], 10, 0, {}));
  EXPECT_FALSE(memory_.Register(&host[0], 4, 0, {}));
  EXPECT_FALSE(memory_.Register(&host[22], 4, 0, {}));
  EXPECT_FALSE(memory_.Register(reinterpret_cast<void*>(Allocate(64).address()),
                                4, 0, {}));
  EXPECT_EQ(memory_.Find(base + 12, 1).buffer.get(), &first);
  EXPECT_EQ(Explain(base + 23, 4).kind, Kind::kOutOfBounds);
  EXPECT_EQ(Explain(base + 100, 4).kind, Kind::kHostMemoryAccess);

  const MemoryView before(memory_);
  memory_.Free(first, {});
  EXPECT_EQ(before.Find(base + 12, 1).outcome, Outcome::kHit);
  EXPECT_EQ(memory_.Find(base + 12, 1).outcome, Outcome::kUnregistered);
}

TEST_F(MemoryTest, WorkAtExitLeavesTheHostsMemoryAlone) {
  std::array<char, 4> host = {'a'};
  const Buffer& buffer = *memory_.Register(host.data(), 4, 0, {}).value();
  memory_.WithHostMemoryCopied([&] {
    EXPECT_EQ(buffer.bytes()[0], std::byte{'a'});
    buffer.bytes()[0] = std::byte{'b'};
  });
  EXPECT_EQ(host[0], 'a');
  EXPECT_EQ(static_cast<void*>(buffer.bytes()), host.data());
}

TEST_F(MemoryTest, ExplainsEachMiss) {
  Buffer& buffer = Allocate(40);
  EXPECT_EQ(Explain(buffer.address() + 40, 4).subject,
            "on bytes [40, 44) of device buffer #1, which has 40 bytes");
  EXPECT_THAT(Explain(buffer.address() - 4, 4).subject, HasSubstr("[-4, 0)"));
  EXPECT_THAT(Explain(16, 4).subject, HasSubstr("null pointer"));
  EXPECT_THAT(Explain(0xdead'0000'0000'0000, 4).subject, HasSubstr("wild"));
  memory_.Free(buffer, {.number = 9});
  const Finding freed = Explain(buffer.address(), 4);
  EXPECT_EQ(freed.kind, Kind::kUseAfterFree);
  EXPECT_EQ(freed.notes.at(1).call.number, 9);
}

TEST_F(MemoryTest, EachDeviceHasItsOwnLimit) {
  Buffer& most = Allocate(uint64_t{3} << 30);
  const auto more = [&](uint64_t size, int device) {
    return memory_.Allocate({BufferKind::kDevice, size, device});
  };
  EXPECT_EQ(more(uint64_t{2} << 30, 0).error().kind, Kind::kOutOfMemory);
  EXPECT_EQ(more(UINT64_MAX, 0).error().kind, Kind::kOutOfMemory);
  EXPECT_TRUE(more(uint64_t{2} << 30, 1));
  memory_.Free(most, {});
  EXPECT_TRUE(more(uint64_t{2} << 30, 0));
}

TEST_F(MemoryTest, UntouchedMemoryIsNotResident) {
  constexpr size_t kPages = 1 << 16;
  const Buffer& buffer = Allocate(kPages * 4096);
  std::vector<unsigned char> resident(kPages);
  const auto page = reinterpret_cast<uintptr_t>(buffer.bytes()) & -4096;
  ASSERT_EQ(
      mincore(reinterpret_cast<void*>(page), kPages * 4096, resident.data()),
      0);
  EXPECT_EQ(std::ranges::count(resident, 0), kPages);
}

TEST_F(MemoryTest, AddressesAreNotReusedSoonAndMappingsDoNotPileUp) {
  for (const BufferKind kind : {BufferKind::kDevice, BufferKind::kHostShared}) {
    const auto churn = [&](int pairs) {
      std::set<uint64_t> addresses;
      for (int i = 0; i < pairs; ++i) {
        Buffer& buffer = Allocate(100, kind);
        addresses.insert(buffer.address());
        memory_.Free(buffer, {});
      }
      return addresses.size();
    };
    EXPECT_EQ(churn(8000), 8000);
    const size_t mappings = MappingCount();
    churn(30000);
    EXPECT_LT(MappingCount(), mappings + 40);
  }
}

}  // namespace
}  // namespace mgpu::sim
