#include "runtime/driver/handle_table.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <random>
#include <thread>
#include <vector>

namespace mgpu::driver {
namespace {

const void* Handle(uint64_t number) {
  return reinterpret_cast<const void*>(number);
}

TEST(HandleTableTest, NullAndWideValuesStayForeign) {
  HandleTable table;
  for (const void* handle : {Handle(0), Handle(~uint64_t{0})}) {
    table.Set(handle, {HandleType::kStream, 1});
    EXPECT_EQ(table.Find(handle).type, HandleType::kForeign);
  }
}

TEST(HandleTableTest, APageOfEventsNeedsNoSearch) {
  HandleTable table;
  for (uint64_t address = 0x7000; address < 0x8000; address += 512) {
    table.Set(Handle(address), {HandleType::kEvent, 1});
    EXPECT_TRUE(table.IsPlainly(Handle(address), HandleType::kEvent));
    EXPECT_TRUE(table.IsPlainly(Handle(address), {HandleType::kEvent, 1}));
  }
}

// Enough handles to fill buckets. Each thread has its own, and its own model.
TEST(HandleTableTest, AgreesWithAMapUnderThreads) {
  constexpr uint64_t kThreads = 4;
  HandleTable table;
  const auto work = [&](uint64_t thread) {
    std::mt19937_64 random(thread);
    std::vector<const void*> handles(10000);
    for (const void*& handle : handles) {
      // Half of them crowd into a few pages.
      const int shift = random() % 2 == 0 ? 20 : 48;
      handle = Handle(((random() >> shift) + 1) * kThreads + thread);
    }
    std::map<const void*, HandleInfo> model;
    for (int step = 0; step < 40000; ++step) {
      const void* handle = handles[random() % handles.size()];
      HandleInfo& expected = model[handle];
      ASSERT_EQ(table.Find(handle).type, expected.type);
      ASSERT_EQ(table.Find(handle).device, expected.device);
      const auto other_device = static_cast<uint8_t>(expected.device + 1);
      ASSERT_FALSE(table.IsPlainly(handle, {expected.type, other_device}));
      if (expected.type != HandleType::kEvent) {
        ASSERT_FALSE(table.IsPlainly(handle, HandleType::kEvent));
      } else if (table.IsPlainly(handle, HandleType::kEvent)) {
        table.ForgetPlain(handle);
        expected = {};
        continue;
      }
      expected.type = static_cast<HandleType>(random() % 7);
      expected.device = expected.type == HandleType::kForeign ? 0 : random();
      table.Set(handle, expected);
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (uint64_t i = 0; i < kThreads; ++i) threads[i] = std::jthread(work, i);
}

}  // namespace
}  // namespace mgpu::driver
