// Each promise of the pools, and the checks of handles.

#include "runtime/driver/driver_backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <fstream>
#include <iterator>
#include <memory>
#include <memory_resource>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/collecting_sink.h"
#include "runtime/driver/memory_pool.h"
#include "runtime/driver/module_cache.h"
#include "runtime/driver/testing/fake_driver.h"
#include "runtime/driver/testing/result_matchers.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "runtime/text.h"

namespace mgpu::driver {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr const char* kWait = "wait for device 0";

class DriverBackendTest : public testing::Test {
 protected:
  explicit DriverBackendTest(bool pool = true) {
    options_.pool = pool;
    auto driver = std::make_unique<FakeDriver>();
    driver_ = driver.get();
    backend_ = std::make_unique<DriverBackend<FakeDriver>>(
        std::move(driver), BackendContext{options_, findings_});
  }

  // What the driver has been asked since the last time.
  std::string Calls() { return Join(std::exchange(driver_->calls, {}), ", "); }

  MgpuStream Stream() { return backend_->CreateStream().value(); }
  MgpuEvent Event() { return backend_->CreateEvent().value(); }
  void* Allocate(uint64_t bytes) {
    return backend_->Allocate(bytes, false, nullptr).value();
  }
  MgpuModule Load(const std::string& text, int level = 2) {
    return backend_->LoadModule({.data = text.c_str(), .jit_level = level})
        .value();
  }
  void Release(MgpuStream stream) { Expect(backend_->DestroyStream(stream)); }
  void Release(MgpuEvent event) { Expect(backend_->DestroyEvent(event)); }
  void Release(MgpuModule module) { Expect(backend_->UnloadModule(module)); }
  void Release(void* memory) { Expect(backend_->Free(memory, nullptr)); }
  static void Expect(const Status& status) { EXPECT_THAT(status, Succeeds()); }

  Options options_;
  CollectingSink findings_;
  FakeDriver* driver_;
  std::unique_ptr<DriverBackend<FakeDriver>> backend_;
};

TEST_F(DriverBackendTest, ALaunchSequenceSettlesOnTwoStreams) {
  std::set<MgpuStream> streams;
  for (int i = 0; i < 10; ++i) {
    Calls();
    MgpuStream stream = *streams.insert(Stream()).first;
    Expect(backend_->Launch(nullptr, {}, stream));
    Expect(backend_->SynchronizeStream(stream));
    Release(stream);
  }
  EXPECT_EQ(streams.size(), 2);
  EXPECT_EQ(Calls(), "launch, query stream, wait for stream");
}

TEST_F(DriverBackendTest, OnlyIdleStreamsAreReused) {
  const std::vector pooled = {Stream(), Stream()};
  for (MgpuStream stream : pooled) {
    driver_->busy.insert(stream);
    Release(stream);
  }
  Expect(backend_->SynchronizeStream(nullptr));
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(driver_->busy.contains(Stream()));
  driver_->busy.erase(pooled[1]);
  EXPECT_THAT((std::vector{Stream(), Stream()}), testing::Contains(pooled[1]));
}

TEST_F(DriverBackendTest, OnlyEventsThatCanBeResetAreReused) {
  const std::vector pooled = {Event(), Event()};
  driver_->busy.insert(pooled[0]);
  for (MgpuEvent event : pooled) Release(event);
  Calls();
  EXPECT_NE(Event(), pooled[0]);
  EXPECT_EQ(Event(), pooled[1]);
  EXPECT_EQ(Calls(), "reset event, create event, reset event");
}

TEST_F(DriverBackendTest, HandlePoolsAreBounded) {
  std::vector<MgpuStream> streams(kMaxPooledStreams + 1);
  std::vector<MgpuEvent> events(kMaxPooledEvents + 1);
  for (MgpuStream& stream : streams) stream = Stream();
  for (MgpuEvent& event : events) event = Event();
  Calls();
  for (MgpuStream stream : streams) Release(stream);
  for (MgpuEvent event : events) Release(event);
  EXPECT_EQ(Calls(), "destroy stream, destroy event");
}

TEST_F(DriverBackendTest, NothingIsReusedOnAnotherDevice) {
  const std::vector streams = {Stream(), Stream()};
  for (MgpuStream stream : streams) Release(stream);
  Release(Allocate(64));
  Release(Load("text"));
  Expect(backend_->SetDevice(1));
  Calls();
  Stream();
  Allocate(64);
  Load("text");
  EXPECT_EQ(Calls(), "create stream, allocate, load");
}

TEST_F(DriverBackendTest, ForeignHandlesPassThrough) {
  int foreign = 0;
  Release(reinterpret_cast<MgpuStream>(&foreign));
  Release(reinterpret_cast<MgpuEvent>(&foreign));
  Release(reinterpret_cast<MgpuModule>(&foreign));
  Release(static_cast<void*>(&foreign));
  EXPECT_EQ(Calls(), "destroy stream, destroy event, unload, free");
}

TEST_F(DriverBackendTest, AStreamGivenAsAnEventIsReportedAndStandsForItsWork) {
  MgpuStream stream = Stream();
  const auto event = reinterpret_cast<MgpuEvent>(stream);
  Calls();
  Expect(backend_->SynchronizeEvent(event));
  Expect(backend_->WaitEvent(nullptr, event));
  Expect(backend_->DestroyEvent(event));
  EXPECT_EQ(Calls(),
            "wait for stream, create event, record, queue wait, destroy event");
  EXPECT_EQ(Join(findings_.Kinds(), " "),
            "invalid-handle invalid-handle invalid-handle");
  EXPECT_THAT(backend_->RecordEvent(event, stream),
              FailsWith(Kind::kInvalidHandle, "a stream, where an event"));
}

TEST_F(DriverBackendTest, StaleAndWrongHandlesNeverReachTheDriver) {
  MgpuStream stream = Stream();
  MgpuEvent event = Event();
  MgpuModule module = Load("text");
  void* memory = Allocate(64);
  EXPECT_THAT(backend_->SynchronizeStream(reinterpret_cast<MgpuStream>(event)),
              FailsWith(Kind::kInvalidHandle, "an event, where a stream"));
  Release(stream);
  Release(event);
  Release(module);
  Release(memory);
  Calls();
  for (const Status& status :
       {backend_->DestroyStream(stream), backend_->SynchronizeStream(stream),
        backend_->Launch(nullptr, {}, stream),
        backend_->Copy(nullptr, nullptr, 0, stream),
        backend_->Fill(nullptr, 0, 4, 0, stream), backend_->DestroyEvent(event),
        backend_->SynchronizeEvent(event), backend_->WaitEvent(nullptr, event),
        backend_->RecordEvent(event, nullptr)}) {
    EXPECT_THAT(status, FailsWith(Kind::kInvalidHandle, "is a destroyed"));
  }
  EXPECT_THAT(backend_->UnloadModule(module),
              FailsWith(Kind::kInvalidHandle, "an unloaded module"));
  EXPECT_FALSE(backend_->GetFunction(module, "kernel"));
  EXPECT_THAT(backend_->Free(memory, nullptr),
              FailsWith(Kind::kInvalidArgument, "freed already"));
  EXPECT_EQ(Calls(), "");
}

TEST_F(DriverBackendTest, LaunchSizesDoNotWrap) {
  for (const LaunchConfig& config :
       {LaunchConfig{.grid = {(int64_t{1} << 32) + 1}},
        LaunchConfig{.block = {1, -1}}, LaunchConfig{.cluster = Dim3{1, 1, -1}},
        LaunchConfig{.shared_bytes = -1}}) {
    EXPECT_THAT(backend_->Launch(nullptr, config, nullptr),
                FailsWith(Kind::kInvalidArgument, "past 32 bits"));
  }
  EXPECT_EQ(Calls(), "");
}

TEST_F(DriverBackendTest, AFreeWaitsAndOnlyItsSizeIsReused) {
  void* memory = Allocate(4 * kMiB);
  Calls();
  Expect(backend_->SetDevice(1));
  Release(memory);
  EXPECT_EQ(Calls(), kWait);
  Expect(backend_->SetDevice(0));
  EXPECT_NE(Allocate(4 * kMiB - 1), memory);
  EXPECT_NE(*backend_->Allocate(4 * kMiB, true, nullptr), memory);
  EXPECT_EQ(Allocate(4 * kMiB), memory);
  EXPECT_NE(Allocate(4 * kMiB), memory);
}

TEST_F(DriverBackendTest, PooledMemoryIsBounded) {
  const uint64_t total = driver_->free_bytes;
  for (const uint64_t step : {uint64_t{1}, kMiB}) {
    for (uint64_t i = 2; i < 600; ++i) {
      Release(Allocate(i / 2 * step));
      ASSERT_LE(total - driver_->free_bytes, MemoryPool::kMaxBytes);
      ASSERT_LE(driver_->sizes.size(), MemoryPool::kMaxBlocks);
    }
  }
}

TEST_F(DriverBackendTest, ManyLiveBlocksHideNoIdleOneAndNoneIsLost) {
  std::vector<void*> idle(MemoryPool::kMaxBlocks / 2);
  for (void*& block : idle) block = Allocate(32);
  for (void* block : idle) Release(block);
  std::vector<void*> live(20000);
  for (void*& block : live) block = Allocate(64);
  for (void* block : idle) {
    EXPECT_THAT(backend_->Free(block, nullptr),
                FailsWith(Kind::kInvalidArgument, "freed already"));
  }
  for (void* block : live) Release(block);
  EXPECT_EQ(driver_->sizes.size(), MemoryPool::kMaxBlocks);
  EXPECT_FALSE(backend_->Allocate(UINT64_MAX, false, nullptr));
  EXPECT_TRUE(driver_->sizes.empty());
}

TEST_F(DriverBackendTest, AFullPoolMakesRoomOnlyForASizeThatComesAgain) {
  Release(Allocate(MemoryPool::kMaxBytes));
  Calls();
  Release(Allocate(64));
  EXPECT_EQ(Calls(), "allocate, free");
  Release(Allocate(64));
  Calls();
  Release(Allocate(64));
  EXPECT_EQ(Calls(), kWait);
}

TEST_F(DriverBackendTest, PoolsAreGivenBackBeforeAnythingFails) {
  driver_->free_bytes = 100 * kMiB;
  Release(Load("text"));
  Release(Allocate(60 * kMiB));
  Calls();
  Release(Allocate(100 * kMiB));
  EXPECT_EQ(Calls(), std::string("free, unload, allocate, ") + kWait);
  Load("text");
  EXPECT_EQ(Calls(), "free, load");
  EXPECT_THAT(backend_->Allocate(101 * kMiB, true, nullptr),
              FailsWith(Kind::kOutOfMemory, "allocate 105906176 bytes"));
}

TEST_F(DriverBackendTest, ABlockThatOtherCodeReplacedIsNotPooled) {
  for (const uint64_t bytes : {uint64_t{32}, 4 * kMiB}) {
    void* memory = Allocate(64);
    driver_->sizes[memory] = bytes;
    Release(memory);
    EXPECT_EQ(Calls(), "allocate, free");
  }
}

TEST_F(DriverBackendTest, HostSharedMemoryInALostBlocksPlaceIsNotPooled) {
  const uintptr_t before = driver_->last_handle;
  void* lost = Allocate(64);
  Expect(driver_->Free(lost, nullptr));
  driver_->last_handle = before;
  ASSERT_EQ(*backend_->Allocate(64, true, nullptr), lost);
  Calls();
  Release(lost);
  EXPECT_EQ(Calls(), "free");
}

TEST_F(DriverBackendTest, ABlockInALostBlocksPlaceIsOfItsOwnDevice) {
  const uintptr_t before = driver_->last_handle;
  void* lost = Allocate(64);
  Release(Allocate(MemoryPool::kMaxBytes));
  Expect(driver_->Free(lost, nullptr));
  driver_->last_handle = before;
  Expect(backend_->SetDevice(1));
  ASSERT_EQ(Allocate(kMiB), lost);
  Expect(backend_->SetDevice(0));
  Allocate(MemoryPool::kMaxBytes);
  Calls();
  Release(lost);
  EXPECT_EQ(Calls(), "wait for device 1");
}

TEST_F(DriverBackendTest, ALostDeviceIsReportedAndNothingIsKept) {
  void* memory = Allocate(64);
  MgpuModule module = Load("text");
  driver_->lost = true;
  EXPECT_THAT(backend_->Free(memory, nullptr),
              FailsWith(Kind::kDriverError, "lost"));
  EXPECT_THAT(backend_->UnloadModule(module),
              FailsWith(Kind::kDriverError, "lost"));
  EXPECT_TRUE(driver_->sizes.empty() && driver_->counters.empty());
}

TEST_F(DriverBackendTest, ACachedUnloadWaitsAndOnlyTheSameImageIsReused) {
  std::string text = "first";
  MgpuModule module = Load(text);
  Calls();
  Release(module);
  EXPECT_EQ(Calls(), kWait);
  EXPECT_NE(Load(text, 3), module);
  text[0] = 'F';  // At the same address.
  EXPECT_NE(Load(text), module);
  text = "first and more";
  EXPECT_NE(Load(text), module);
  EXPECT_EQ(Load("first"), module);
  EXPECT_NE(Load("first"), module);
}

TEST_F(DriverBackendTest, ABinaryImageThatChangesInPlaceIsLoadedAgain) {
  std::ifstream file("runtime/driver/testdata/globals.fatbin");
  std::string fatbin(std::istreambuf_iterator<char>(file), {});
  Release(Load(fatbin));
  fatbin.back() ^= 1;
  Calls();
  Load(fatbin);
  EXPECT_EQ(Calls(), "load");
  EXPECT_EQ(driver_->counters.size(), 2);
}

TEST_F(DriverBackendTest, AReloadedModulesGlobalsStartAfresh) {
  for (const std::string name : {"counter", "unknown_to_the_driver"}) {
    for (int load = 0; load < 4; ++load) {
      Calls();
      MgpuModule module = Load(".global .u32 " + name + " = 7;");
      EXPECT_EQ(driver_->counters.at(module)++, FakeDriver::kFirstCount);
      Release(module);
    }
    EXPECT_EQ(Calls(), name == "counter"
                           ? std::string("copy, wait for stream, ") + kWait
                           : "load, unload");
  }
}

TEST_F(DriverBackendTest, CachedModulesAreBounded) {
  for (size_t i = 0; i < 2 * ModuleCache::kMaxModules; ++i) {
    Release(Load(std::to_string(i)));
  }
  EXPECT_EQ(driver_->counters.size(), ModuleCache::kMaxModules);
  Calls();
  Release(Load(std::string(ModuleCache::kMaxBytes + 1, ' ')));
  EXPECT_EQ(Calls(), "load, unload");
}

TEST_F(DriverBackendTest, TheProgramsDefaultMemoryResourceIsNotUsed) {
  auto* usual =
      std::pmr::set_default_resource(std::pmr::null_memory_resource());
  DriverBackend<FakeDriver> backend(std::make_unique<FakeDriver>(),
                                    {options_, findings_});
  const std::string text(100, 'x');
  EXPECT_NO_THROW(
      Expect(backend.UnloadModule(*backend.LoadModule({text.c_str()}))));
  std::pmr::set_default_resource(usual);
}

TEST_F(DriverBackendTest, AModuleFollowsAThreadToItsDevice) {
  MgpuModule module = Load("text");
  const MgpuFunction first = *backend_->GetFunction(module, "kernel");
  Expect(backend_->SetDevice(1));
  const MgpuFunction second = *backend_->GetFunction(module, "kernel");
  EXPECT_NE(second, first);
  EXPECT_EQ(*backend_->GetFunction(module, "kernel"), second);
  Release(module);
  EXPECT_EQ(Calls(), std::string("load, load, unload, ") + kWait);
}

class WithoutPoolsTest : public DriverBackendTest {
 protected:
  WithoutPoolsTest() : DriverBackendTest(/*pool=*/false) {}
};

TEST_F(WithoutPoolsTest, EveryCallGoesToTheDriver) {
  for (int i = 0; i < 3; ++i) {
    Release(Stream());
    Release(Event());
    Release(Allocate(64));
    Release(Load("text"));
    EXPECT_EQ(Calls(),
              "create stream, destroy stream, create event, destroy event, "
              "allocate, free, load, unload");
  }
}

}  // namespace
}  // namespace mgpu::driver
