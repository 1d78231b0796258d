#ifndef MGPU_SIM_PTX_PARSE_LINE_TABLE_H_
#define MGPU_SIM_PTX_PARSE_LINE_TABLE_H_

#include <array>
#include <cstdint>
#include <map>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Follows the `.file` and `.loc` directives.
class LineTable {
 public:
  explicit LineTable(Builder& builder) : builder_(builder) {}

  // Each parses what follows its directive.
  void ParseFile();
  void ParseLocation();

  // A function does not inherit the location of the one before.
  void BeginFunction();

  // Returns an instruction that has only the current location.
  Instruction Here() const {
    return {.source = source_, .inlined_at = inlined_at_};
  }

 private:
  uint32_t ParseFileNumber();
  SourceLocation ParsePlace();

  Builder& builder_;
  std::map<uint64_t, uint32_t> file_indices_;
  // For each place that is inlined, the outermost call that it was last part
  // of.
  std::map<std::array<uint32_t, 3>, SourceLocation> outermost_calls_;
  SourceLocation source_;
  SourceLocation inlined_at_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_LINE_TABLE_H_
