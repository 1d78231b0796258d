#include "sim/ptx/parse/module_parser.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/result.h"
#include "sim/numeric/host_state.h"
#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/declaration.h"
#include "sim/ptx/parse/function_parser.h"
#include "sim/ptx/parse/instruction_parser.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/line_table.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/target.h"
#include "sim/ptx/parse/vocabulary.h"
#include "support/text.h"

namespace mgpu::sim::ptx {
namespace {

// Drops a byte-order mark, and ends with LF the lines that end in a lone CR.
void Normalize(std::string& text) {
  text.erase(0, text.size() - WithoutByteOrderMark(text).size());
  for (size_t at = text.find('\r'); at != std::string::npos;
       at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
}

class ModuleParser {
 public:
  explicit ModuleParser(Builder& builder)
      : builder_(builder), lexer_(builder.lexer), module_(builder.module) {}

  void Parse() {
    ParseHeader();
    while (!lexer_.AtEnd()) ParseDirective();
    if (!lexer_.ok()) return;
    RedirectAliases();
    auto& order = module_.functions_by_name;
    order.resize(module_.functions.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](uint32_t index) {
      return module_.functions[index].name;
    });
  }

 private:
  void ParseHeader() {
    const std::string_view comments = module_.text.substr(
        0, lexer_.Is(".version")
               ? lexer_.token().text.data() - module_.text.data()
               : 0);
    builder_.is_from_llvm =
        comments.find("by LLVM NVPTX") != std::string_view::npos;
    lexer_.Expect(".version");
    if (!lexer_.Is(TokenKind::kFloat64)) lexer_.Expected("a version like 8.0");
    module_.version = DigitsOf(lexer_.Take().text);
    const uint32_t line = lexer_.token().line;
    lexer_.Expect(".target");
    do {
      const std::string_view word = lexer_.ExpectName("a target like sm_80");
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        module_.target = word;
      }
    } while (lexer_.Accept(",") || lexer_.Accept(".target"));
    if (DigitsOf(module_.target) == 0) {
      lexer_.Malformed(line, "expected a target like sm_80");
    }
    if (!lexer_.Accept(".address_size")) return;
    if (lexer_.token().value == 32) {
      lexer_.Report(lexer_.token().line, Kind::kUnsupported,
                    "32-bit addresses are not supported; compile for nvptx64");
    }
    if (lexer_.token().value != 64) lexer_.Expected("'64'");
    lexer_.Take();
  }

  void ParseDirective() {
    if (lexer_.Accept(".file")) {
      lines_.ParseFile();
    } else if (lexer_.Accept(".loc")) {
      lines_.ParseLocation();
    } else if (lexer_.Accept(".section")) {
      // Sections hold DWARF, of which `.loc` says all that is needed.
      lexer_.Take();
      lexer_.SkipBraces();
    } else if (lexer_.Accept(".pragma")) {
      SkipPragma(lexer_);
    } else if (lexer_.Accept(".alias")) {
      ParseAlias();
    } else {
      ParseSymbol();
    }
  }

  // Of the linkages, only `.extern` matters to a module that stands alone.
  void ParseSymbol() {
    const bool is_extern = lexer_.Accept(".extern");
    if (lexer_.Is(".visible") || lexer_.Is(".weak") || lexer_.Is(".common")) {
      lexer_.Take();
    }
    if (lexer_.Is(".entry") || lexer_.Is(".func")) {
      ParseFunction(builder_, instructions_, lines_);
    } else if (AtDeclaration(lexer_)) {
      ParseDeclaration(builder_, is_extern);
    } else {
      lexer_.Expected("a function, a variable or a directive");
    }
  }

  void ParseAlias() {
    const uint32_t line = lexer_.token().line;
    const std::optional<uint32_t> alias = ParseFunctionName(builder_);
    lexer_.Expect(",");
    const std::optional<uint32_t> target = ParseFunctionName(builder_);
    lexer_.Expect(";");
    if (!lexer_.ok()) return;
    const Function& declared = module_.functions[*alias];
    const uint32_t named = Unaliased(*target);
    if (declared.is_defined || named == *alias ||
        !aliases_.emplace(*alias, named).second ||
        !HaveSameSignature(module_, declared, module_.functions[*target])) {
      lexer_.Malformed(line,
                       "the alias {} must have no definition of its own, and "
                       "the signature of another function, which it names",
                       Cite(declared.name));
    }
  }

  uint32_t Unaliased(uint32_t function) const {
    const auto alias = aliases_.find(function);
    return alias == aliases_.end() ? function : alias->second;
  }

  void RedirectAliases() {
    if (aliases_.empty()) return;
    for (uint32_t* use : instructions_.function_uses()) *use = Unaliased(*use);
    for (Variable& variable : module_.variables) {
      for (Relocation& relocation : variable.relocations) {
        if (relocation.is_function)
          relocation.target = Unaliased(relocation.target);
      }
    }
  }

  Builder& builder_;
  Lexer& lexer_;
  Module& module_;
  LineTable lines_{builder_};
  InstructionParser instructions_{builder_};
  std::unordered_map<uint32_t, uint32_t> aliases_;
};

}  // namespace

Result<std::shared_ptr<const Module>> ParseOwnedText(std::string text) {
  // The library rounds a decimal literal as the thread's mode says.
  const numeric::HostStateGuard guard;
  Normalize(text);
  const auto arena = std::make_shared<ModuleArena>(std::move(text));
  Builder builder(*arena);
  builder.module.text = arena->text();
  builder.module.storage = arena;
  ModuleParser(builder).Parse();
  if (const auto& problem = builder.lexer.problem()) {
    return Fail(problem->error.kind, "PTX line {}: {}", problem->line,
                std::string_view(problem->error.message))
        .WithAdvice(Format("{} | {}", problem->line,
                           builder.module.QuoteLine(problem->line)));
  }
  return std::make_shared<const Module>(std::move(builder.module));
}

}  // namespace mgpu::sim::ptx
