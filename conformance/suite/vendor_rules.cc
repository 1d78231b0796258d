// Rules V1 to V4, which vendors do not promise. They are demanded of the
// simulator's profiles, and only reported for any other library.

#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

// `call` waits for `gate` under the profiles `waits_under`, and under no other.
void CheckWait(Program& p, const std::string& subject,
               const std::set<std::string>& waits_under, const Gate& gate,
               const std::function<void()>& call) {
  const std::string& profile = p.device().profile;
  if (profile.empty()) {
    Observe(subject, gate.Blocks(call) ? "waits" : "returns");
  } else if (waits_under.contains(profile)) {
    EXPECT_TRUE(gate.Blocks(call))
        << subject << " must wait under the profile " << profile;
  } else {
    call();
    gate.Open();
  }
}

CONFORMANCE_TEST(V1, ACopyToPageableMemory) {
  uint32_t* word = p.DeviceWords();
  uint32_t pageable = 0;
  const auto [stream, gate] = HeldStore(p, word);
  CheckWait(p, "a copy to pageable memory", {"cuda", "hip"}, gate,
            [&] { p.Copy(&pageable, word, stream); });
  p.Synchronize(stream);
  EXPECT_EQ(pageable, 1);
}

CONFORMANCE_TEST(V1, ACopyFromHostToHost) {
  uint32_t* words = p.RegisteredWords(2);
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  p.Store(&words[0], 1, stream);
  CheckWait(p, "a copy from host to host", {"cuda", "hip"}, gate,
            [&] { p.Copy(&words[1], &words[0], stream); });
  p.Synchronize(stream);
  EXPECT_EQ(words[1], 1);
}

CONFORMANCE_TEST(V2, ACopyFromPageableMemory) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  const uint32_t pageable = 1;
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  CheckWait(p, "a copy from pageable memory", {}, gate,
            [&] { p.Copy(word, &pageable, stream); });
  p.Copy(result, word, stream);
  p.Synchronize(stream);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(V2, ThePageableSourceMayChangeAfterTheCall) {
  if (p.device().profile == "strict") {
    GTEST_SKIP() << "under the profile strict this program has a race";
  }
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  uint32_t pageable = 1;
  MgpuStream stream = p.NewStream();
  p.Close(stream).Blocks([&] {
    p.Copy(word, &pageable, stream);
    pageable = 2;
  });
  p.Copy(result, word, stream);
  p.Synchronize(stream);
  if (p.device().profile.empty()) {
    Observe("its source is read", *result == 1 ? "during the call" : "later");
  } else {
    EXPECT_EQ(*result, 1);
  }
}

CONFORMANCE_TEST(V3, FreeingAnUnrelatedBuffer) {
  uint32_t* unrelated = p.DeviceWords();
  MgpuStream idle = p.NewStream();
  CheckWait(p, "freeing an unrelated buffer", {"cuda", "hip"},
            p.Close(p.NewStream()), [&] { p.Free(unrelated, idle); });
}

CONFORMANCE_TEST(V3, UnregisteringUnrelatedMemory) {
  REQUIRE_FUNCTION(MemHostUnregister);
  alignas(4096) static std::array<uint32_t, 1024> unrelated;
  p.abi().MemHostRegister(unrelated.data(), sizeof unrelated);
  CheckWait(p, "unregistering unrelated memory", {"cuda", "hip"},
            p.Close(p.NewStream()),
            [&] { p.abi().MemHostUnregister(unrelated.data()); });
}

void CheckOrder(Program& p, const std::string& subject, MgpuStream held,
                MgpuStream other) {
  uint32_t* result = p.RegisteredWords();
  CheckWait(p, subject, {"hip"}, p.Close(held), [&] {
    p.Store(result, 1, other);
    p.Synchronize(other);
  });
  p.Synchronize(held);
}

CONFORMANCE_TEST(V4, TheNullStreamBesideAHeldStream) {
  CheckOrder(p, "the null stream beside a held stream", p.NewStream(), nullptr);
}

CONFORMANCE_TEST(V4, AStreamBesideTheHeldNullStream) {
  CheckOrder(p, "a stream beside the held null stream", nullptr, p.NewStream());
}

}  // namespace
}  // namespace mgpu::conformance
