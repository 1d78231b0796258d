#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <thread>

#include "tests/checks/instrumented_programs.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

extern "C" void __asan_load4(const void* at);
extern "C" void __mgpu_storeN(const void* at, size_t bytes);

namespace mgpu::sim::test {
namespace {

namespace instrumented = hooks::instrumented;

// `touch` gets four words of registered memory. It races if a kernel writes the
// last of them, and not if that writes the next.
void ExpectChecked(const std::function<void(Word*)>& touch) {
  for (const int written : {3, 4}) {
    ExpectFindings(written == 3 ? Findings{"race"} : Findings{}, [&] {
      Word* const data = Registered(8);
      Step(nullptr, data + written, data + written, 1);
      touch(data);
      Synchronize({nullptr});
      touch(data + 1);
    });
  }
}

TEST(HooksTest, ChecksLoadsAndStores) {
  ExpectChecked([](Word* data) { instrumented::Load(data + 3); });
  ExpectChecked([](Word* data) { instrumented::Store(data + 3, 1); });
  ExpectChecked([](Word* data) { instrumented::Increment(data + 3); });
}

TEST(HooksTest, ChecksTheCLibrarysMemoryFunctions) {
  ExpectChecked([](Word* data) { instrumented::Copy(Pageable(4), data, 13); });
  ExpectChecked([](Word* data) { instrumented::Copy(data, Pageable(4), 16); });
  ExpectChecked([](Word* data) { instrumented::Clear(data, 16); });
  ExpectChecked(
      [](Word* data) { instrumented::AreEqual(Pageable(4), data, 16); });
}

TEST(HooksTest, ChecksInputAndOutput) {
  for (const bool is_buffered : {false, true}) {
    ExpectChecked(
        [=](Word* data) { instrumented::WriteFile(data, 16, is_buffered); });
    ExpectChecked(
        [=](Word* data) { instrumented::ReadFile(data, 16, is_buffered); });
  }
}

TEST(HooksTest, ServesTheAddressPass) {
  ExpectChecked([](Word* data) { __asan_load4(data + 3); });
  ExpectChecked([](Word* data) { __mgpu_storeN(data, 13); });
}

TEST(HooksTest, AWriteThatIsSeenTwiceIsOneFinding) {
  for (const auto allocate : {Registered, Shared}) {
    ExpectFindings({"race"}, [=] {
      Word* const source = allocate(8);
      Copy(nullptr, Device(8), source, 8);
      instrumented::Store(source, 1);
      Synchronize({nullptr});
    });
  }
}

TEST(HooksTest, APageableResultNeedsAWait) {
  const auto program = [] {
    Word* const result = Pageable(8);
    Copy(nullptr, result, Device(8), 8);
    instrumented::Load(result);
    Synchronize({nullptr});
  };
  ExpectFindings({"warning: race"}, program);
  ExpectFindings({"race"}, program, {.profile = "strict"});
  ExpectFindings({}, [] {
    Word* const result = Pageable(8);
    Copy(nullptr, result, Device(4), 4);
    instrumented::Load(result + 4);
    Synchronize({nullptr});
    instrumented::Load(result);
  });
}

TEST(HooksTest, MemoryThatWasQuietIsCheckedOnceWorkUsesIt) {
  ExpectFindings({"race"}, [] {
    Word* const busy = Registered(8);
    Word* const later = Registered(8);
    Fill(nullptr, busy, 8);
    instrumented::Load(later);
    Fill(nullptr, later, 8);
    instrumented::Load(later);
    Synchronize({nullptr});
  });
}

TEST(HooksTest, APolledFlagOrdersTheData) {
  ExpectFindings({}, [] {
    Word* const words = Registered(2);
    Publish(nullptr, &words[0], &words[1], /*fence=*/true);
    instrumented::Poll(&words[1]);
    Require(instrumented::Load(&words[0]) == 7);
  });
}

TEST(HooksTest, AtomicsWork) {
  EXPECT_TRUE(instrumented::AtomicsWork());
  constexpr int kRounds = 100'000;
  Word counter = 0;
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < kRounds; ++i) instrumented::Increment(&counter);
      });
    }
  }
  EXPECT_EQ(counter, 4 * kRounds);
}

}  // namespace
}  // namespace mgpu::sim::test
