#include "sim/ptx/parse/line_table.h"

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "sim/ptx/parse/expression.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {
namespace {

std::array<uint32_t, 3> Key(const SourceLocation& place) {
  return {place.file, place.line, place.column};
}

}  // namespace

void LineTable::ParseFile() {
  Lexer& lexer = builder_.lexer;
  const uint32_t index = ParseFileNumber();
  std::string path = lexer.ExpectString("a file name");
  if (lexer.Is(TokenKind::kString)) {  // That was the directory.
    const std::string name = lexer.ExpectString("a file name");
    path = name.starts_with('/') || path.empty() ? name : path + "/" + name;
  }
  while (lexer.Accept(",")) {
    lexer.ExpectInteger("a time stamp or size", UINT64_MAX);
  }
  // Each memory access of a kernel keeps a copy.
  lexer.CheckLimit(path.size(), kMaxPathBytes, "bytes in a file's path");
  builder_.module.files[index] = std::move(path);
}

void LineTable::ParseLocation() {
  Lexer& lexer = builder_.lexer;
  source_ = ParsePlace();
  inlined_at_ = {};
  while (lexer.Accept(",")) {
    if (lexer.Accept("function_name")) {
      lexer.Take();
      ParseOffset(lexer);
      continue;
    }
    lexer.Expect("inlined_at");
    inlined_at_ = ParsePlace();
    const auto outer = outermost_calls_.find(Key(inlined_at_));
    if (outer != outermost_calls_.end()) inlined_at_ = outer->second;
  }
  if (inlined_at_.file == kNone) {
    outermost_calls_.erase(Key(source_));
  } else {
    outermost_calls_[Key(source_)] = inlined_at_;
  }
}

void LineTable::BeginFunction() {
  source_ = inlined_at_ = {};
  outermost_calls_.clear();
}

// A `.file` usually comes after the `.loc`s that use its number.
uint32_t LineTable::ParseFileNumber() {
  auto& files = builder_.module.files;
  const auto [entry, added] =
      file_indices_.try_emplace(builder_.lexer.ExpectInteger("a file number"),
                                static_cast<uint32_t>(files.size()));
  if (added) {
    builder_.CountDeclarations();
    files.emplace_back();
  }
  return entry->second;
}

SourceLocation LineTable::ParsePlace() {
  Lexer& lexer = builder_.lexer;
  SourceLocation place{.file = ParseFileNumber()};
  place.line = static_cast<uint32_t>(lexer.ExpectInteger("a line number"));
  place.column = static_cast<uint32_t>(lexer.ExpectInteger("a column"));
  return place;
}

}  // namespace mgpu::sim::ptx
