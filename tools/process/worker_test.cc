#include "tools/process/worker.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>

namespace mgpu::tools {
namespace {

constexpr std::chrono::minutes kLong(1);

void Echo(const Channel& parent) {
  while (const auto message = parent.Receive()) parent.Send(*message);
  _exit(7);
}

TEST(WorkerTest, ExchangesMessagesOfAnySizeUntilItsInputEnds) {
  Worker worker;
  ASSERT_TRUE(worker.Start(Echo));
  for (const Message& message :
       {Message{}, Message{"", std::string(3 << 20, '\0'), "last"}}) {
    worker.Send(message);
    EXPECT_TRUE(worker.Receive(kLong).value() == message);
  }
  EXPECT_EQ(worker.Finish(kLong).Describe(), "exited with 7");
  EXPECT_FALSE(worker.running());
}

TEST(WorkerTest, WhatWasSentBeforeACrashArrives) {
  Worker worker;
  ASSERT_TRUE(worker.Start([](const Channel& parent) {
    parent.Send({"last words"});
    std::raise(SIGUSR1);
  }));
  EXPECT_EQ(worker.Receive(kLong).value(), Message{"last words"});
  const auto end = worker.Receive(kLong);
  ASSERT_FALSE(end);
  EXPECT_EQ(end.error().signal, SIGUSR1);
  EXPECT_FALSE(end.error().timed_out);
}

TEST(WorkerTest, ASilentChildIsKilled) {
  Worker worker;
  ASSERT_TRUE(worker.Start(Echo));
  const auto end = worker.Receive(std::chrono::milliseconds(1));
  ASSERT_FALSE(end);
  EXPECT_TRUE(end.error().timed_out);
  EXPECT_FALSE(worker.running());
}

}  // namespace
}  // namespace mgpu::tools
