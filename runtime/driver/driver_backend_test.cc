// Each promise of the pools, and the checks of handles.

#include "runtime/driver/driver_backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <fstream>
#include <iterator>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "conformance/kernels/images.h"
#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/handles.h"
#include "runtime/driver/module_cache.h"
#include "runtime/driver/testing/fake_driver.h"
#include "runtime/driver/testing/result_matchers.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "runtime/testing/collecting_sink.h"
#include "support/text.h"

namespace mgpu::driver {
namespace {

class DriverBackendTest : public testing::Test {
 protected:
  explicit DriverBackendTest(bool pool = true) {
    options_.pool = pool;
    auto driver = std::make_unique<FakeDriver>();
    driver_ = driver.get();
    backend_ = WithChecksAndPools(std::move(driver),
                                  BackendContext{options_, findings_});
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
  // Loads it for the second time, after which its module stays loaded.
  MgpuModule Reload(const std::string& text) {
    Release(Load(text));
    return Load(text);
  }
  void Release(MgpuStream stream) { Expect(backend_->DestroyStream(stream)); }
  void Release(MgpuEvent event) { Expect(backend_->DestroyEvent(event)); }
  void Release(MgpuModule module) { Expect(backend_->UnloadModule(module)); }
  void Release(void* memory) { Expect(backend_->Free(memory, nullptr)); }
  static void Expect(const Status& status) { EXPECT_THAT(status, Succeeds()); }

  Options options_;
  CollectingSink findings_;
  FakeDriver* driver_;
  std::unique_ptr<Backend> backend_;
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
  EXPECT_EQ(Calls(), "launch, renew stream, wait for stream");
}

TEST_F(DriverBackendTest, OnlyIdleStreamsAreReused) {
  const std::vector pooled = {Stream(), Stream(), Stream()};
  for (MgpuStream stream : pooled) {
    driver_->busy.insert(stream);
    Release(stream);
  }
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(driver_->busy.contains(Stream()));
  driver_->busy.erase(pooled[1]);
  EXPECT_THAT((std::vector{Stream(), Stream(), Stream()}),
              testing::Contains(pooled[1]));
}

TEST_F(DriverBackendTest, AnEventIsRenewedBeforeItIsReused) {
  const std::vector pooled = {Event(), Event()};
  for (MgpuEvent event : pooled) Release(event);
  Calls();
  EXPECT_EQ(Event(), pooled[0]);
  EXPECT_NE(Event(), pooled[1]);
  EXPECT_EQ(Calls(), "renew event, create event");
}

TEST_F(DriverBackendTest, ACapturingStreamIsDestroyedAtOnce) {
  MgpuStream stream = Stream();
  driver_->capturing.insert(stream);
  Release(stream);
  EXPECT_EQ(Calls(), "create stream, destroy stream");
}

TEST_F(DriverBackendTest, NothingFromBeforeAResetIsReusedOrDestroyed) {
  MgpuStream live_stream = Stream();
  MgpuEvent live_event = Event();
  MgpuModule live_module = Reload("live");
  for (MgpuStream stream : {Stream(), Stream(), Stream()}) Release(stream);
  Release(Event());
  Release(Reload("text"));
  driver_->Reset();
  Calls();
  Release(live_stream);
  Release(live_event);
  Release(live_module);
  Stream();
  Load("text");
  EXPECT_EQ(Calls(), "create stream, load");
  for (size_t i = 0; i < ModuleCache::kMaxModules; ++i)
    Release(Load(std::to_string(i)));
  EXPECT_EQ(driver_->calls.size(), 2 * ModuleCache::kMaxModules);
  Calls();
  Event();
  EXPECT_EQ(Calls(), "create event");
}

TEST_F(DriverBackendTest, AfterAResetOtherCodeMayGetTheSameHandles) {
  MgpuStream stream = Stream();
  MgpuEvent event = Event();
  Release(stream);
  driver_->Reset();
  ASSERT_EQ(*driver_->CreateStream(), stream);
  MgpuStream foreign = *driver_->CreateStream();
  ASSERT_EQ(static_cast<void*>(foreign), event);
  Expect(backend_->SynchronizeStream(stream));
  Expect(backend_->SynchronizeStream(foreign));
}

TEST_F(DriverBackendTest, HandlePoolsAreBounded) {
  std::vector<MgpuStream> streams(DriverHandles::kMaxPooledStreams + 1);
  std::vector<MgpuEvent> events(DriverHandles::kMaxPooledEvents + 1);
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
  Release(Reload("text"));
  Expect(backend_->SetDevice(1));
  Calls();
  Stream();
  Load("text");
  EXPECT_EQ(Calls(), "create stream, load");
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
  MgpuModule module = Reload("text");
  EXPECT_THAT(backend_->SynchronizeStream(reinterpret_cast<MgpuStream>(event)),
              FailsWith(Kind::kInvalidHandle, "an event, where a stream"));
  Release(stream);
  Release(event);
  Release(module);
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

TEST_F(DriverBackendTest, FreedMemoryGoesBackToTheDriver) {
  for (int i = 0; i < 3; ++i) {
    Release(Allocate(64));
    EXPECT_EQ(Calls(), "allocate, free");
  }
}

TEST_F(DriverBackendTest, IdleModulesAreGivenBackBeforeAnythingFails) {
  Release(Reload("text"));
  driver_->free_bytes = 0;
  Calls();
  EXPECT_THAT(backend_->Allocate(64, false, nullptr),
              FailsWith(Kind::kOutOfMemory, "allocate 64 bytes"));
  EXPECT_EQ(Calls(), "unload*");
}

TEST_F(DriverBackendTest, AModuleStaysLoadedFromItsSecondLoadOnAndStillWaits) {
  for (const char* expected : {"load, unload", "load*, wait for device",
                               "wait for device*, wait for device"}) {
    Release(Load("text"));
    EXPECT_EQ(Calls(), expected);
  }
}

TEST_F(DriverBackendTest, AnUnloadThatCannotWaitIsLeftToTheDriver) {
  MgpuModule module = Reload("text");
  driver_->cannot_wait = true;
  Calls();
  Release(module);
  EXPECT_EQ(Calls(), "unload");
}

TEST_F(DriverBackendTest, OnlyTheSameImageIsReused) {
  std::string text = "first";
  MgpuModule module = Reload(text);
  Release(module);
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
  Release(Reload(fatbin));
  fatbin.back() ^= 1;
  Calls();
  Load(fatbin);
  EXPECT_EQ(Calls(), "load");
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
                           ? "wait for device*, copy*, wait for device"
                           : "load*, unload");
  }
}

TEST_F(DriverBackendTest, AReloadedModulesAttributesStartAfresh) {
  for (const int value : {1, 2, 3, -1, 4, 5}) {
    MgpuModule module = Load("text");
    EXPECT_EQ(std::exchange(driver_->attributes.at(module), value), 0);
    Release(module);
  }
  EXPECT_EQ(driver_->counters.size(), 1);
}

TEST_F(DriverBackendTest, CachedModulesAreBounded) {
  for (size_t i = 0; i < 2 * ModuleCache::kMaxModules; ++i)
    Release(Reload(std::to_string(i)));
  EXPECT_EQ(driver_->counters.size(), ModuleCache::kMaxModules);
  Calls();
  Release(Reload(std::string(ModuleCache::kMaxBytes + 1, ' ')));
  EXPECT_EQ(Calls(), "load, unload, load, unload");
}

TEST_F(DriverBackendTest, TheOtherVendorsModuleNeverReachesTheDriver) {
  EXPECT_THAT(backend_->LoadModule({&conformance::AmdImage().front()}),
              FailsWith(Kind::kUnsupported, "for an AMD GPU"));
  EXPECT_EQ(Calls(), "");
}

TEST_F(DriverBackendTest, AModuleFollowsAThreadToItsDevice) {
  MgpuModule module = Load("text");
  const MgpuFunction first = *backend_->GetFunction(module, "kernel");
  Expect(backend_->SetDevice(1));
  const MgpuFunction second = *backend_->GetFunction(module, "kernel");
  EXPECT_NE(second, first);
  EXPECT_EQ(*backend_->GetFunction(module, "kernel"), second);
  Release(module);
  EXPECT_EQ(Calls(), "load, load, unload, unload");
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
