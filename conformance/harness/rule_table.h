// The results of a run, rule by rule.

#ifndef MGPU_CONFORMANCE_HARNESS_RULE_TABLE_H_
#define MGPU_CONFORMANCE_HARNESS_RULE_TABLE_H_

#include <gtest/gtest.h>

namespace mgpu::conformance {

// Prints a row for each rule that had a test run, and under it the tests that
// failed, why others were skipped, and what was observed.
void PrintRuleTable(const testing::UnitTest& run);

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_RULE_TABLE_H_
