#include "runtime/devices/thread_devices.h"

#include <gtest/gtest.h>

#include <future>

namespace mgpu {
namespace {

template <typename Body>
auto OnWorker(Body body) {
  return std::async(std::launch::async, body).get();
}

int WorkersDevice(ThreadDevices& devices) {
  return OnWorker([&] { return devices.Current(); });
}

TEST(ThreadDevicesTest, AWorkerFollowsTheMainThreadUntilItChooses) {
  ThreadDevices devices;
  devices.Choose(1);
  EXPECT_EQ(WorkersDevice(devices), 1);
  OnWorker([&] {
    EXPECT_FALSE(devices.HasChosen());
    devices.Choose(0);
    EXPECT_TRUE(devices.HasChosen());
    EXPECT_EQ(devices.Current(), 0);
  });
  EXPECT_EQ(devices.Current(), 1);
  EXPECT_EQ(WorkersDevice(devices), 1);
  devices.Choose(2);
  EXPECT_EQ(WorkersDevice(devices), 2);
}

TEST(ThreadDevicesTest, TheFirstThreadStandsInUntilTheMainThreadComes) {
  ThreadDevices devices;
  OnWorker([&] { devices.Choose(1); });
  OnWorker([&] { devices.Choose(2); });
  EXPECT_EQ(WorkersDevice(devices), 1);
  EXPECT_EQ(devices.Current(), 0);
  EXPECT_EQ(WorkersDevice(devices), 0);
}

TEST(ThreadDevicesTest, InstancesShareNothing) {
  ThreadDevices().Choose(3);
  ThreadDevices first;
  ThreadDevices second;
  first.Choose(1);
  EXPECT_EQ(second.Current(), 0);
  EXPECT_EQ(first.Current(), 1);
}

}  // namespace
}  // namespace mgpu
