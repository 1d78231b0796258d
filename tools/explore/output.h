// Compares what two runs of a program printed.

#ifndef MGPU_TOOLS_EXPLORE_OUTPUT_H_
#define MGPU_TOOLS_EXPLORE_OUTPUT_H_

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mgpu::tools {

struct Difference {
  size_t line = 0;  // From 1.
  // Nothing where the text has ended.
  std::optional<std::string> expected;
  std::optional<std::string> actual;
};

// `text` with "0x..." for whatever has the shape of a user-space address.
std::string WithoutAddresses(std::string_view text);

// What a program printed under the schedule that others are compared with.
class ExpectedText {
 public:
  // `again` is from a second run under the same schedule. Numbers that differ
  // between the two, such as times or addresses in decimal, are not compared.
  ExpectedText(std::string_view text, std::string_view again);

  // Adds the numbers that differ in a further such text.
  void LearnFrom(std::string_view again);

  std::optional<Difference> Compare(std::string_view text) const;

  size_t varying_numbers() const { return varying_.size(); }

 private:
  bool Matches(size_t line, std::string_view text) const;

  std::vector<std::string> lines_;
  std::set<std::pair<size_t, size_t>> varying_;  // By line and token.
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_OUTPUT_H_
