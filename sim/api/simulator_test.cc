// The backend's own duties, with no checker listening.

#include "sim/api/simulator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "runtime/testing/collecting_sink.h"

namespace mgpu::sim {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kPtx[] = R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 launches = 10;
.entry count(.param .u64 out) {
  .reg .b64 %out; .reg .b32 %n;
  ld.param.u64 %out, [out];
  ld.global.u32 %n, [launches]; add.u32 %n, %n, 1;
  st.global.u32 [launches], %n; st.global.u32 [%out], %n;
}
.entry gate(.param .u64 flag) {
  .reg .b64 %flag; .reg .b32 %v; .reg .pred %closed;
  ld.param.u64 %flag, [flag];
again:
  ld.volatile.global.u32 %v, [%flag]; setp.eq.u32 %closed, %v, 0;
  @%closed bra again;
}
// Answers each of the other side's 100 moves.
.entry rally(.param .u64 ball, .param .u32 first) {
  .reg .b64 %ball; .reg .b32 %v, %mine; .reg .pred %p;
  ld.param.u64 %ball, [ball]; ld.param.u32 %mine, [first];
again:
  ld.volatile.global.u32 %v, [%ball]; setp.ne.u32 %p, %v, %mine;
  @%p bra again;
  add.u32 %v, %v, 1; st.volatile.global.u32 [%ball], %v;
  add.u32 %mine, %mine, 2; setp.lt.u32 %p, %mine, 200;
  @%p bra again;
}
)";

// "KIND: MESSAGE", or "ok".
template <typename T>
std::string Verdict(const Result<T>& result) {
  if (result) return "ok";
  std::string text =
      Format("{}: {}", KindName(result.error().kind), result.error().Text());
  const Finding finding = result.error().ToFinding();
  for (const Note& note : finding.notes) text += "\nIt was " + note.text;
  return text;
}

auto Fails(const std::string& kind, const char* words) {
  return AllOf(::testing::StartsWith(kind + ":"), HasSubstr(words));
}

class SimulatorTest : public ::testing::Test {
 protected:
  SimulatorTest() { Restart(Profile::kCuda, Schedule::kLazy); }

  void Restart(Profile profile, Schedule schedule) {
    gpu_.reset();
    options_.profile = profile;
    options_.schedule = schedule;
    gpu_ = CreateSimulator({options_, findings_}).value();
    module_ = gpu_->LoadModule({kPtx}).value();
    stream_ = gpu_->CreateStream().value();
    device_ =
        static_cast<uint32_t*>(gpu_->Allocate(16, false, stream_).value());
  }

  Status Launch(const char* kernel, void* pointer, MgpuStream stream,
                uint32_t number = 0) {
    std::array<void*, 2> params = {&pointer, &number};
    return gpu_->Launch(gpu_->GetFunction(module_, kernel).value(),
                        {.params = params.data()}, stream);
  }

  uint32_t Download() {
    uint32_t value = 0;
    EXPECT_TRUE(gpu_->Copy(&value, device_, 4, stream_));
    EXPECT_TRUE(gpu_->SynchronizeStream(stream_));
    return value;
  }

  // Whether `call` ran a fill that was queued on `stream` just before it.
  template <typename Call>
  bool WaitsFor(MgpuStream stream, Call call) {
    auto* mark =
        static_cast<uint32_t*>(gpu_->Allocate(4, true, stream).value());
    EXPECT_TRUE(gpu_->Fill(mark, 1, 4, 1, stream));
    EXPECT_EQ(Verdict(call()), "ok");
    const bool waited = *mark == 1;
    EXPECT_TRUE(gpu_->SynchronizeStream(stream));
    return waited;
  }

  Options options_{.threads = 1, .idle_ms = 3'600'000};
  CollectingSink findings_;
  std::unique_ptr<Backend> gpu_;
  MgpuModule module_ = nullptr;
  MgpuStream stream_ = nullptr;
  uint32_t* device_ = nullptr;
};

TEST_F(SimulatorTest, EachProfileMakesTheHostWaitWhereItsVendorDoes) {
  for (const Profile profile :
       {Profile::kCuda, Profile::kHip, Profile::kStrict}) {
    Restart(profile, Schedule::kLazy);
    const bool vendor = profile != Profile::kStrict;
    const bool hip = profile == Profile::kHip;
    uint32_t pageable = 0;
    std::array<uint32_t, 2> pinned = {};
    ASSERT_TRUE(gpu_->Register(pinned.data(), 8));
    const auto copy_waits = [&](void* to, void* from) {
      return WaitsFor(stream_,
                      [&] { return gpu_->Copy(to, from, 4, stream_); });
    };
    EXPECT_EQ(copy_waits(&pageable, device_), vendor);
    EXPECT_EQ(copy_waits(&pinned[0], &pinned[1]), vendor);
    EXPECT_FALSE(copy_waits(device_, &pageable));
    EXPECT_FALSE(copy_waits(device_, pinned.data()));
    EXPECT_FALSE(copy_waits(pinned.data(), device_));
    EXPECT_EQ(WaitsFor(stream_, [&] { return gpu_->Free(device_, nullptr); }),
              vendor);
    EXPECT_EQ(
        WaitsFor(stream_, [&] { return gpu_->SynchronizeStream(nullptr); }),
        hip);
  }
}

TEST_F(SimulatorTest, VendorsReadAPageableSourceDuringTheCall) {
  for (const Profile profile :
       {Profile::kCuda, Profile::kHip, Profile::kStrict}) {
    Restart(profile, Schedule::kLazy);
    uint32_t source = 1;
    ASSERT_TRUE(gpu_->Copy(device_, &source, 4, stream_));
    source = 2;
    EXPECT_EQ(Download(), profile == Profile::kStrict ? 2 : 1);
  }
}

TEST_F(SimulatorTest, AnEventIsRecordedOnItsOwnDeviceAndAwaitedOnAny) {
  ASSERT_TRUE(gpu_->SetDevice(1));
  MgpuEvent event = gpu_->CreateEvent().value();
  EXPECT_THAT(Verdict(gpu_->RecordEvent(event, stream_)),
              Fails("invalid-handle", "of device 1 on stream #1 of device 0"));
  EXPECT_EQ(Verdict(gpu_->RecordEvent(event, nullptr)), "ok");
  EXPECT_EQ(Verdict(gpu_->WaitEvent(stream_, event)), "ok");
}

TEST_F(SimulatorTest, AFreeWaitsOnlyForItsOwnDeviceWhichEachThreadChooses) {
  MgpuStream elsewhere = nullptr;
  std::thread([&] {
    ASSERT_TRUE(gpu_->SetDevice(1));
    elsewhere = gpu_->CreateStream().value();
  }).join();
  EXPECT_FALSE(
      WaitsFor(elsewhere, [&] { return gpu_->Free(device_, nullptr); }));
  EXPECT_THAT(Verdict(gpu_->SetDevice(2)), Fails("invalid-argument", "0 to 1"));
}

TEST_F(SimulatorTest, QueuedWorkOutlivesItsBufferAndItsModule) {
  Restart(Profile::kStrict, Schedule::kLazy);
  uint32_t result = 0;
  ASSERT_TRUE(Launch("count", device_, stream_));
  ASSERT_TRUE(gpu_->Copy(&result, device_, 4, stream_));
  ASSERT_TRUE(gpu_->Free(device_, stream_));
  ASSERT_TRUE(gpu_->UnloadModule(module_));
  ASSERT_TRUE(gpu_->SynchronizeStream(stream_));
  EXPECT_EQ(result, 11);
  EXPECT_THAT(findings_.Kinds(), IsEmpty());
}

TEST_F(SimulatorTest, AReloadedModulesVariablesStartAfresh) {
  ASSERT_TRUE(Launch("count", device_, stream_));
  ASSERT_TRUE(Launch("count", device_, stream_));
  EXPECT_EQ(Download(), 12);
  std::string text = kPtx;
  for (const char digit : {'1', '7'}) {
    text[text.find("= 10") + 2] = digit;  // Another module at the same address.
    module_ = gpu_->LoadModule({text.c_str()}).value();
    ASSERT_TRUE(Launch("count", device_, stream_));
    EXPECT_EQ(Download(), (digit - '0') * 10 + 1);
  }
}

TEST_F(SimulatorTest, FillsEveryElementAndNoMore) {
  constexpr size_t kCount = 20'001;
  std::vector<uint16_t> host(kCount + 2);
  ASSERT_TRUE(gpu_->Register(host.data(), 2 * host.size()));
  ASSERT_TRUE(gpu_->Fill(&host[1], 0xABCD1234, 2, kCount, stream_));
  ASSERT_TRUE(gpu_->Unregister(host.data()));
  EXPECT_EQ(host.front() + host.back(), 0);
  EXPECT_THAT(std::vector(&host[1], &host.back()), Each(0x1234));
}

TEST_F(SimulatorTest, RefusesBadCopiesAndFills) {
  std::array<uint32_t, 8> host = {};
  void* wild = reinterpret_cast<void*>(0x1000);
  EXPECT_TRUE(gpu_->Copy(nullptr, nullptr, 0, stream_));
  EXPECT_THAT(Verdict(gpu_->Copy(device_ + 1, host.data(), 13, stream_)),
              Fails("out-of-bounds", "[4, 17)"));
  EXPECT_THAT(Verdict(gpu_->Copy(device_, wild, 4, stream_)),
              Fails("invalid-argument", "may read"));
  EXPECT_THAT(Verdict(gpu_->Copy(const_cast<char*>(kPtx), device_, 4, stream_)),
              Fails("invalid-argument", "may write"));
  EXPECT_THAT(Verdict(gpu_->Fill(reinterpret_cast<char*>(device_) + 2, 0, 4, 1,
                                 stream_)),
              Fails("misaligned", "byte 2"));
  EXPECT_THAT(Verdict(gpu_->Fill(host.data(), 0, 4, 1, stream_)),
              Fails("invalid-argument", "not registered"));
  ASSERT_TRUE(gpu_->Free(device_, stream_));
  EXPECT_THAT(Verdict(gpu_->Fill(device_, 0, 4, 1, stream_)),
              Fails("use-after-free", "It was freed"));
}

TEST_F(SimulatorTest, ReportsHostMemoryThatIsGoneBeforeItsCopy) {
  Restart(Profile::kStrict, Schedule::kLazy);
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_TRUE(gpu_->Copy(page, device_, 4, stream_));
  ASSERT_EQ(mprotect(page, 4096, PROT_NONE), 0);
  ASSERT_TRUE(gpu_->SynchronizeStream(stream_));
  EXPECT_THAT(findings_.Kinds(), ElementsAre("use-after-free"));
  munmap(page, 4096);
}

TEST_F(SimulatorTest, RefusesBadRegistrationsAndFrees) {
  std::array<char, 8> host = {};
  const auto refused = [](const char* words) {
    return Fails("invalid-argument", words);
  };
  EXPECT_THAT(Verdict(gpu_->Register(host.data(), 0)), refused("0 bytes"));
  EXPECT_THAT(Verdict(gpu_->Register(nullptr, 8)), refused("not all host"));
  EXPECT_THAT(Verdict(gpu_->Register(device_, 8)), refused("mgpuMemAlloc"));
  EXPECT_THAT(Verdict(gpu_->Unregister(host.data())), refused("not from"));
  ASSERT_TRUE(gpu_->Register(host.data(), 8));
  EXPECT_THAT(Verdict(gpu_->Register(host.data(), 8)), refused("already"));
  EXPECT_THAT(Verdict(gpu_->Unregister(&host[1])), refused("byte 1"));
  EXPECT_THAT(Verdict(gpu_->Free(host.data(), stream_)), refused("registered"));
  EXPECT_THAT(Verdict(gpu_->Free(device_ + 1, stream_)), refused("byte 4"));
  ASSERT_TRUE(gpu_->Free(device_, stream_));
  EXPECT_THAT(Verdict(gpu_->Free(device_, stream_)), refused("already freed"));
  EXPECT_THAT(Verdict(gpu_->Allocate(UINT64_MAX, false, stream_)),
              Fails("out-of-memory", "MGPU_DEVICE_MEMORY"));
}

TEST_F(SimulatorTest, NamesWhatIsWrongWithAHandle) {
  const auto refused = [](const char* words) {
    return Fails("invalid-handle", words);
  };
  MgpuEvent event = gpu_->CreateEvent().value();
  MgpuFunction function = gpu_->GetFunction(module_, "gate").value();
  EXPECT_THAT(
      Verdict(gpu_->SynchronizeStream(reinterpret_cast<MgpuStream>(event))),
      refused("event #1 was given as a stream"));
  EXPECT_THAT(Verdict(gpu_->DestroyEvent(reinterpret_cast<MgpuEvent>(&event))),
              refused("no handle"));
  EXPECT_THAT(Verdict(gpu_->DestroyStream(nullptr)), refused("null"));
  ASSERT_TRUE(gpu_->DestroyEvent(event));
  EXPECT_THAT(Verdict(gpu_->SynchronizeEvent(event)),
              AllOf(refused("It was destroyed"), refused("known miscompile")));
  ASSERT_TRUE(gpu_->UnloadModule(module_));
  EXPECT_THAT(Verdict(gpu_->Launch(function, {}, stream_)),
              refused("unloaded"));

  ASSERT_TRUE(gpu_->DestroyStream(stream_));
  for (int i = 0; i < 10'000; ++i) {
    ASSERT_TRUE(gpu_->DestroyStream(gpu_->CreateStream().value()));
  }
  EXPECT_THAT(Verdict(gpu_->DestroyStream(stream_)),
              refused("stream #1 is used after"));
}

TEST_F(SimulatorTest, AStreamGivenAsAnEventIsReportedAndThenWaitedFor) {
  auto* const as_event = reinterpret_cast<MgpuEvent>(stream_);
  EXPECT_TRUE(
      WaitsFor(stream_, [&] { return gpu_->SynchronizeEvent(as_event); }));
  EXPECT_TRUE(WaitsFor(stream_, [&] {
    return gpu_->WaitEvent(nullptr, as_event).and_then([&] {
      return gpu_->SynchronizeStream(nullptr);
    });
  }));
  ASSERT_THAT(findings_.Kinds(),
              ElementsAre("invalid-handle", "invalid-handle"));
  EXPECT_THAT(findings_.findings()[0].advice, HasSubstr("MLIR miscompile"));
}

TEST_F(SimulatorTest, WarnsOfUnrecordedEventsAndIfAskedOfLeaks) {
  ASSERT_TRUE(gpu_->WaitEvent(stream_, gpu_->CreateEvent().value()));
  gpu_->Finish();
  EXPECT_THAT(findings_.Kinds(Severity::kWarning),
              ElementsAre("unrecorded-event"));

  options_.leaks = true;
  Restart(Profile::kCuda, Schedule::kEager);
  ASSERT_TRUE(gpu_->CreateStream());
  ASSERT_TRUE(gpu_->UnloadModule(module_));
  gpu_->Finish();
  const std::vector<Finding> all = findings_.findings();
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all[1].subject, "of stream #1, and 1 more from the same place");
  EXPECT_THAT(all[2].subject, HasSubstr("(16 bytes)"));
}

TEST_F(SimulatorTest, AFaultingKernelIsAbandonedAndItsStreamGoesOn) {
  ASSERT_TRUE(Launch("count", device_ + 4, stream_));
  ASSERT_TRUE(gpu_->Fill(device_, 5, 4, 1, stream_));
  EXPECT_EQ(Download(), 5);
  ASSERT_THAT(findings_.Kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(findings_.findings()[0].notes[0].actor.kernel, "count");
  EXPECT_EQ(findings_.findings()[0].notes[0].actor.stream, 1);
}

TEST_F(SimulatorTest, MemoryMustBeRegisteredBeforeTheLaunchThatUsesIt) {
  std::array<uint32_t, 2> host = {};
  ASSERT_TRUE(Launch("count", &host[0], stream_));
  ASSERT_TRUE(gpu_->Register(&host[0], 4));
  // Though it lies just after a registered range, this is no overrun.
  ASSERT_TRUE(Launch("count", &host[1], stream_));
  ASSERT_TRUE(gpu_->SynchronizeStream(stream_));
  EXPECT_THAT(findings_.Kinds(),
              ElementsAre("host-memory-access", "host-memory-access"));
}

TEST_F(SimulatorTest, KernelsThatWaitForEachOtherInTurnAreNoDeadlock) {
  for (const Schedule schedule :
       {Schedule::kEager, Schedule::kLazy, Schedule::kRandom}) {
    Restart(Profile::kCuda, schedule);
    ASSERT_TRUE(Launch("rally", device_, nullptr, 0));
    ASSERT_TRUE(Launch("rally", device_, stream_, 1));
    EXPECT_EQ(Download(), 200);
  }
  EXPECT_THAT(findings_.Kinds(), IsEmpty());
}

TEST_F(SimulatorTest, AGateThatNothingCanOpenIsADeadlock) {
  ASSERT_TRUE(Launch("gate", device_, stream_));
  ASSERT_TRUE(gpu_->Fill(device_, 1, 4, 1, stream_));
  ASSERT_TRUE(gpu_->SynchronizeStream(stream_));
  ASSERT_THAT(findings_.Kinds(), ElementsAre("deadlock"));
  EXPECT_THAT(findings_.findings()[0].kernels, ElementsAre("gate"));
}

TEST_F(SimulatorTest, WorkAtExitTouchesNoMemoryOfTheHosts) {
  Restart(Profile::kStrict, Schedule::kLazy);
  std::array<uint32_t, 2> host = {};
  auto* shared =
      static_cast<uint32_t*>(gpu_->Allocate(4, true, stream_).value());
  *shared = 0;
  ASSERT_TRUE(gpu_->Register(&host[0], 4));
  ASSERT_TRUE(Launch("count", &host[0], stream_));
  ASSERT_TRUE(Launch("count", shared, stream_));
  ASSERT_TRUE(gpu_->Copy(&host[1], shared, 4, stream_));
  gpu_->Finish();
  EXPECT_EQ(*shared, 12);
  EXPECT_THAT(host, Each(0));
}

}  // namespace
}  // namespace mgpu::sim
