// Operations with strided accesses, or with several, as 2D copies and library
// calls have them. No front door makes one yet, so these go to the device.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/testing/collecting_sink.h"
#include "sim/check/checker.h"
#include "sim/device/device.h"
#include "sim/stream/operation.h"
#include "sim/stream/work.h"

namespace mgpu::sim {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using Mode = StridedAccess::Mode;

// Every buffer is a matrix of 4 rows of 100 bytes.
constexpr uint64_t kRows = 4;
constexpr uint64_t kPitch = 100;
constexpr uint64_t kBytes = kRows * kPitch;

auto Found(Kind kind, const char* subject,
           Severity severity = Severity::kError) {
  return AllOf(Field(&Finding::kind, kind), Field(&Finding::severity, severity),
               Field(&Finding::subject, StartsWith(subject)));
}

// The checkers go by the list of accesses, so no byte needs to move.
struct ListedWork final : Work {
  Progress Run() override { return Progress::kFinished; }
};

class StridedTest : public testing::TestWithParam<Schedule> {
 protected:
  Buffer* BufferAt(void* address) {
    return device_->memory()
        .Find(reinterpret_cast<uintptr_t>(address), 1)
        .buffer.get();
  }
  Buffer* OnDevice() {
    return BufferAt(device_->Allocate(kBytes, false, 0).value());
  }
  Buffer* OnHost(size_t index) {
    EXPECT_TRUE(device_->Register(&host_[index], kBytes, 0));
    return BufferAt(&host_[index]);
  }

  static StridedAccess Columns(Mode mode, Buffer* buffer, uint64_t first,
                               uint64_t count) {
    return {mode, {buffer, buffer->address() + first, count}, kRows, kPitch};
  }

  void Queue(Stream& stream, std::vector<StridedAccess> accesses) {
    auto work = std::make_unique<ListedWork>();
    work->operation = {.name = "transpose", .accesses = std::move(accesses)};
    device_->streams().Queue(stream, std::move(work));
  }

  std::vector<Finding> FindingsAfterWaiting() {
    device_->streams().SynchronizeDevice(0);
    return findings_.findings();
  }

  std::array<std::array<char, kBytes>, 2> host_ = {};
  const Options options_{.schedule = GetParam(), .idle_ms = 3'600'000};
  CollectingSink findings_;
  const std::unique_ptr<Device> device_ =
      Device::Create({options_, findings_}, CreateChecker).value();
  const Device::Lock lock_ = device_->Enter().value();
  const std::shared_ptr<Stream> a_ = device_->streams().CreateStream(0);
  const std::shared_ptr<Stream> b_ = device_->streams().CreateStream(0);
};

TEST_P(StridedTest, InterleavedRowsDoNotRace) {
  Buffer* const matrix = OnDevice();
  Queue(*a_, {Columns(Mode::kWrite, matrix, 0, 50)});
  Queue(*b_, {Columns(Mode::kWrite, matrix, 50, 50)});
  EXPECT_THAT(FindingsAfterWaiting(), IsEmpty());
}

TEST_P(StridedTest, ASharedColumnRacesInEveryRow) {
  Buffer* const matrix = OnDevice();
  Queue(*a_, {Columns(Mode::kWrite, matrix, 0, 51)});
  Queue(*b_, {Columns(Mode::kWrite, OnDevice(), 0, 1),
              Columns(Mode::kWrite, matrix, 50, 50)});
  const std::vector<Finding> findings = FindingsAfterWaiting();
  ASSERT_THAT(findings,
              ElementsAre(Found(Kind::kRace, "on bytes [50, 51) and 3 more")));
  EXPECT_EQ(findings[0].notes[0].text, "written by a transpose");
  EXPECT_THAT(findings[0].advice, HasSubstr("after the transpose"));
}

TEST_P(StridedTest, AWriteLeavesTheGapsUninitialized) {
  Buffer* const matrix = OnDevice();
  Queue(*a_, {Columns(Mode::kWrite, matrix, 0, 10)});
  Queue(*a_, {Columns(Mode::kRead, matrix, 0, 10)});
  EXPECT_THAT(FindingsAfterWaiting(), IsEmpty());
  Queue(*a_, {Columns(Mode::kRead, matrix, 0, 12)});
  EXPECT_THAT(FindingsAfterWaiting(),
              ElementsAre(Found(Kind::kUninitializedRead,
                                "of bytes [10, 12) and 6 more")));
}

TEST_P(StridedTest, ACopyTakesEachRowsStateAlong) {
  Buffer* const matrix = OnDevice();
  Buffer* const packed = OnDevice();
  Queue(*a_, {Columns(Mode::kWrite, matrix, 0, 10)});
  Queue(*a_, {Columns(Mode::kCopyFrom, matrix, 0, 30),
              {Mode::kWrite, {packed, packed->address(), 30}, kRows, 30}});
  EXPECT_THAT(FindingsAfterWaiting(), IsEmpty());
  Buffer* const host = OnHost(0);
  Queue(*a_, {{Mode::kCopyFrom, {packed, packed->address() + 30, 90}},
              {Mode::kWrite, {host, host->address(), 90}}});
  EXPECT_THAT(
      FindingsAfterWaiting(),
      ElementsAre(Found(Kind::kUninitializedRead,
                        "of bytes [40, 60) and 40 more", Severity::kWarning)));
}

TEST_P(StridedTest, TheHostMayWriteOnlyTheGapsOfEachSource) {
  const std::vector sources = {Columns(Mode::kRead, OnHost(0), 0, 10),
                               Columns(Mode::kRead, OnHost(1), 0, 10)};
  Queue(*a_, sources);
  host_[0][kPitch + 10] = host_[1][kPitch + 10] = 1;
  EXPECT_THAT(FindingsAfterWaiting(), IsEmpty());
  Queue(*a_, sources);
  host_[0][kPitch + 9] = 1;
  EXPECT_THAT(FindingsAfterWaiting(),
              ElementsAre(Found(Kind::kRace, "on bytes [109, 110) of")));
  Queue(*a_, sources);
  host_[1][2 * kPitch] = 1;
  EXPECT_THAT(
      FindingsAfterWaiting(),
      ElementsAre(testing::_, Found(Kind::kRace, "on bytes [200, 201) of")));
}

INSTANTIATE_TEST_SUITE_P(Schedules, StridedTest,
                         testing::Values(Schedule::kEager, Schedule::kLazy));

}  // namespace
}  // namespace mgpu::sim
