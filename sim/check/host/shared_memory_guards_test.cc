#include "sim/check/host/shared_memory_guards.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <memory>
#include <random>
#include <vector>

#include "sim/memory/memory.h"
#include "support/probe.h"

namespace mgpu::sim::host {
namespace {

const uint64_t kPage = getpagesize();

// Operations on a host-shared buffer, each on a stream of its own.
struct Program {
  explicit Program(uint64_t pages)
      : buffer(*memory.Allocate({BufferKind::kHostShared, pages * kPage})) {
    guards.Add(*buffer);
    chains.OnAwaited([this](order::Epoch last) { guards.NoteAwaited(last); });
  }

  void Run(ByteRange range, Use use) {
    order::BufferAccess access{std::make_shared<order::TrackedOperation>(),
                               {.buffer = buffer->shared_from_this()}};
    access.footprint[use] = ByteSet(range);
    access.clock = chains.Start({});
    access.epoch = access.clock.epoch();
    guards.NoteTouches(access.footprint);
    accesses.push_back(std::make_shared<const order::BufferAccess>(access));
    history.Add(accesses.back());
    guards.Apply([] {});
  }

  void Await(size_t operation) {
    chains.Await(accesses[operation]->clock);
    while (const auto last = chains.Settle(chains.now())) history.Forget(*last);
    guards.Apply([] {});
  }

  Memory memory{Options()};
  Buffer* buffer;
  order::Chains chains;
  order::History history{chains};
  SharedMemoryGuards guards{history};
  std::vector<std::shared_ptr<const order::BufferAccess>> accesses;
};

TEST(SharedMemoryGuardsTest, AWaitCostsLittleHoweverMuchElseIsUnawaited) {
  const auto work_of_each = [](size_t slices) {
    Program program(slices);
    for (size_t i = 0; i < slices; ++i) {
      program.Run({i * 256, (i + 1) * 256}, Use::kWritten);
    }
    for (size_t i = 0; i < slices; ++i) program.Await(i);
    return 1.0 * program.history.work() / slices;
  };
  EXPECT_LE(work_of_each(1024), 2 * work_of_each(128));
}

TEST(SharedMemoryGuardsTest, ProtectsThePagesThatUnawaitedWorkFills) {
  constexpr uint64_t kPages = 16;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  Program program(kPages);
  for (int step = 0; step < 400; ++step) {
    if (step < 8 || random() % 3 == 0) {
      const uint64_t begin = random() % (4 * kPages - 8) * kPage / 4;
      program.Run({begin, begin + (1 + random() % 8) * kPage / 4},
                  random() % 2 == 0 ? Use::kRead : Use::kWritten);
    } else {
      program.Await(random() % program.accesses.size());
    }
    ByteSet written;
    ByteSet used;
    for (const order::Touch& touch : program.history.Unawaited()) {
      used.Add(touch.bytes());
      if (touch.writes()) written.Add(touch.bytes());
    }
    for (uint64_t at = 0; at < kPages * kPage; at += kPage) {
      const ByteSet page({at, at + kPage});
      void* const byte =
          reinterpret_cast<void*>(program.buffer->address() + at);
      ASSERT_EQ(ReadableBytes(byte, 1) == 0, written.Contains(page)) << step;
      ASSERT_EQ(WritableBytes(byte, 1) == 0, used.Contains(page)) << step;
    }
  }
}

TEST(PageCoverageTest, InterleavedBytesFillPagesAndTheBuffersEndFillsTheLast) {
  const uint64_t lines = kPage / kLineBytes * 5 / 2;
  ByteSet even;
  ByteSet odd;
  even.Append({0, lines, 0x5555'5555'5555'5555});
  odd.Append({0, lines, 0xAAAA'AAAA'AAAA'AAAA});
  PageCoverage coverage(lines * kLineBytes);
  coverage.Add(even);
  EXPECT_TRUE(coverage.pages().empty());
  coverage.Add(odd);
  EXPECT_EQ(coverage.pages(), ByteSet({0, 3}));
  coverage.Remove(ByteSet({kPage - 1, kPage + 1}));
  EXPECT_EQ(coverage.pages(), ByteSet({2, 3}));
  coverage.Add(even);
  EXPECT_EQ(coverage.pages(), ByteSet({1, 3}));
}

}  // namespace
}  // namespace mgpu::sim::host
