#ifndef MGPU_SIM_PTX_PARSE_CENSUS_H_
#define MGPU_SIM_PTX_PARSE_CENSUS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/lexer.h"

namespace mgpu::ptx {

// Counts the statements and operands in a module's functions from their
// punctuation alone. So a module with too many is refused before they take any
// memory, and each function's instructions are allocated once.
class Census {
 public:
  // Reports to `lexer` a count that is past its limit, and leaves any other
  // fault of the text to the parser.
  Census(std::string_view text, Lexer& lexer);

  // Counts operands that the text does not spell out.
  void AddOperands(uint64_t count, uint32_t line);

  // The number of statements in the body that `brace` opens.
  uint32_t StatementsIn(const Token& brace) const;

 private:
  struct Body {
    const char* brace;
    uint32_t statements;
  };

  void CheckOperands(uint32_t line);

  Lexer& lexer_;
  std::vector<Body> bodies_;  // In order, and only those with statements.
  uint64_t operands_ = 0;
};

}  // namespace mgpu::ptx

#endif  // MGPU_SIM_PTX_PARSE_CENSUS_H_
