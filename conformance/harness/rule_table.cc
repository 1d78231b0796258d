#include "conformance/harness/rule_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "conformance/harness/rules.h"

namespace mgpu::conformance {
namespace {

// A vendor's rule is only observed, unless the library is the simulator.
const char* Verdict(const testing::TestSuite& suite, bool observed) {
  if (suite.failed_test_count() > 0) return "FAIL";
  if (suite.successful_test_count() == 0) return "skip";
  return observed && suite.name()[0] == 'V' ? "report" : "pass";
}

void PrintRow(const testing::TestSuite& suite) {
  std::string details;
  bool observed = false;
  const auto add = [&](const std::string& subject, std::string_view text) {
    text = text.substr(0, text.find_last_not_of('\n') + 1);
    text.remove_prefix(std::min(text.find_first_not_of('\n'), text.size()));
    details.append(16, ' ').append(subject + ": ").append(text).append("\n");
  };
  for (int i = 0; i < suite.total_test_count(); ++i) {
    const testing::TestInfo& test = *suite.GetTestInfo(i);
    const testing::TestResult& result = *test.result();
    if (result.Failed()) add("failed", test.name());
    if (result.Skipped() && result.total_part_count() > 0) {
      add(std::string("skipped ") + test.name(),
          result.GetTestPartResult(0).message());
    }
    for (int j = 0; j < result.test_property_count(); ++j) {
      add(result.GetTestProperty(j).key(), result.GetTestProperty(j).value());
      observed = true;
    }
  }
  const std::string summary(
      std::ranges::find(kRules, std::string_view(suite.name()), &Rule::name)
          ->summary);
  std::printf("%-13s %-48s %2d/%-2d %s\n%s", suite.name(), summary.c_str(),
              suite.successful_test_count(), suite.test_to_run_count(),
              Verdict(suite, observed), details.c_str());
}

}  // namespace

void PrintRuleTable(const testing::UnitTest& run) {
  for (int i = 0; i < run.total_test_suite_count(); ++i) {
    if (run.GetTestSuite(i)->should_run()) PrintRow(*run.GetTestSuite(i));
  }
}

}  // namespace mgpu::conformance
