// Defining a conformance test.

#ifndef MGPU_CONFORMANCE_HARNESS_TEST_H_
#define MGPU_CONFORMANCE_HARNESS_TEST_H_

#include <gtest/gtest.h>

#include <string>

#include "conformance/harness/program.h"

// Defines the GoogleTest test `rule.name`, where `rule` is in rules.h. The body
// has a fresh `Program& p`, and uses GoogleTest's assertions and GTEST_SKIP. It
// runs in a worker process, so that a hang or a crash fails only this test.
#define CONFORMANCE_TEST(rule, name)                               \
  void rule##_##name(::mgpu::conformance::Program&);               \
  const bool rule##_##name##_added = ::mgpu::conformance::AddTest( \
      {#rule, #name, __FILE__, __LINE__, &rule##_##name});         \
  void rule##_##name(::mgpu::conformance::Program& p)

// Expects that `call` returns only after the closed `gate` opens.
#define EXPECT_WAITS(gate, call)            \
  EXPECT_TRUE((gate).Blocks([&] { call; })) \
      << #call " returned while work that it must wait for was held back"

// Skips the test if the library lacks the optional function `mgpu##name`.
#define REQUIRE_FUNCTION(name) \
  if (p.abi().name == nullptr) GTEST_SKIP() << "the library has no mgpu" #name

namespace mgpu::conformance {

struct TestCase {
  const char* rule;
  const char* name;
  const char* file;
  int line;
  void (*body)(Program&);
};

// Returns true, to initialize a global with.
bool AddTest(const TestCase& test);

// For the body of a test. Puts a fact in the table and the XML.
void Observe(const std::string& subject, const std::string& outcome);
// For the body of a long test. Restarts the timeout, and names what is hung or
// has crashed if no further call comes.
void ReportProgress(const std::string& step);

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_TEST_H_
