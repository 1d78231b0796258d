#include "sim/ptx/parse/function_parser.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/declaration.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/type.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu::sim::ptx {
namespace {

uint32_t ParseCount(Lexer& lexer) {
  return static_cast<uint32_t>(lexer.ExpectInteger("a count"));
}

LaunchBounds::Dimensions ParseDimensions(Lexer& lexer) {
  LaunchBounds::Dimensions dimensions = {ParseCount(lexer), 1, 1};
  for (size_t i = 1; i < dimensions.size() && lexer.Accept(","); ++i) {
    dimensions[i] = ParseCount(lexer);
  }
  return dimensions;
}

// Reads "NAME X Y Z". Like an assembler, it passes over any other text.
void ReadKnownSize(std::string_view pragma, LaunchBounds& bounds) {
  const std::vector<std::string_view> words = Split(pragma, ' ');
  LaunchBounds::Dimensions size;
  if (words.size() != 1 + size.size()) return;
  for (size_t i = 0; i < size.size(); ++i) {
    const std::optional<uint32_t> side = ParseNumber<uint32_t>(words[1 + i]);
    if (!side) return;
    size[i] = *side;
  }
  if (words[0] == "known_grid_size") bounds.known_grid = size;
  if (words[0] == "known_block_size") bounds.known_block = size;
}

std::vector<uint64_t> ParseFormalSizes(Lexer& lexer) {
  std::vector<uint64_t> sizes;
  for (const Variable& formal : ParseFormals(lexer)) {
    sizes.push_back(formal.size);
  }
  return sizes;
}

bool EndsInReturn(const Function& function) {
  return !function.instructions.empty() &&
         function.instructions.back().opcode == "ret" &&
         function.instructions.back().guard == kNone;
}

class FunctionParser {
 public:
  FunctionParser(Builder& builder, InstructionParser& instructions,
                 LineTable& lines)
      : builder_(builder),
        lexer_(builder.lexer),
        instructions_(instructions),
        lines_(lines) {}

  void Parse() {
    Module& module = builder_.module;
    Function function{.is_kernel = lexer_.Take().text == ".entry"};
    if (lexer_.Accept(".attribute")) SkipAttributes(lexer_);
    std::vector<Variable> results;
    if (!function.is_kernel) results = ParseFormals(lexer_);
    function.line = lexer_.token().line;
    function.name = lexer_.ExpectName("the function's name");
    const size_t known_functions = module.functions.size();
    const uint32_t index = DeclareFunction(function.name, function.line);
    if (!lexer_.ok()) return;

    builder_.BeginFunction(function, index);
    builder_.symbols.OpenScope();
    function.parameters = DeclareFormals(builder_, ParseFormals(lexer_));
    function.results = DeclareFormals(builder_, std::move(results));
    if (function.is_kernel) {
      lexer_.CheckLimit(function.formal_bytes, kMaxKernelParameterBytes,
                        "bytes of kernel parameters");
      for (const uint32_t parameter : function.parameters) {
        if (module.variables[parameter].space == Space::kParam) continue;
        lexer_.Malformed(function.line, "a kernel's parameters must be .param");
      }
    } else {
      builder_.CountParameterBytes(function.formal_bytes);
    }
    ParseDirectives(function.bounds);

    // The body may call the function, so its signature is published first.
    Function& published = module.functions[index];
    function.is_defined = lexer_.Is("{");
    if (index == known_functions) {
      published = function;
    } else if (!HaveSameSignature(module, published, function)) {
      lexer_.Malformed(function.line,
                       "{} does not match its declaration on line {}",
                       Cite(function.name), published.line);
    } else if (function.is_defined && published.is_defined) {
      lexer_.Malformed(function.line, "{} is defined twice",
                       Cite(function.name));
    }
    if (function.is_defined) {
      ParseBody();
    } else {
      lexer_.Accept(";");
    }
    CloseScope();
    builder_.EndFunction();
    if (function.is_defined) published = std::move(function);
  }

 private:
  uint32_t DeclareFunction(std::string_view name, uint32_t line) {
    const std::optional<Symbol> known = builder_.symbols.Find(name);
    if (known && known->kind == OperandKind::kFunction) return known->index;
    const auto index = static_cast<uint32_t>(builder_.module.functions.size());
    builder_.CountDeclarations();
    builder_.Declare(name, {OperandKind::kFunction, index}, line);
    builder_.module.functions.emplace_back();
    return index;
  }

  void ParseDirectives(LaunchBounds& bounds) {
    while (true) {
      if (lexer_.Accept(".maxntid")) {
        bounds.max_threads = ParseDimensions(lexer_);
      } else if (lexer_.Accept(".reqntid")) {
        bounds.required_threads = ParseDimensions(lexer_);
      } else if (lexer_.Accept(".reqnctapercluster")) {
        bounds.required_cluster = ParseDimensions(lexer_);
      } else if (lexer_.Accept(".maxclusterrank")) {
        bounds.max_cluster_rank = ParseCount(lexer_);
      } else if (lexer_.Accept(".explicitcluster")) {
        bounds.explicit_cluster = true;
      } else if (lexer_.Accept(".blocksareclusters")) {
        bounds.blocks_are_clusters = true;
      } else if (lexer_.Accept(".maxnreg")) {
        bounds.max_registers = ParseCount(lexer_);
      } else if (lexer_.Accept(".minnctapersm") ||
                 lexer_.Accept(".maxnctapersm") ||
                 lexer_.Accept(".abi_preserve") ||
                 lexer_.Accept(".abi_preserve_control")) {
        ParseCount(lexer_);
      } else if (lexer_.Accept(".pragma")) {
        do {
          ReadKnownSize(lexer_.ExpectString("a string"), bounds);
        } while (lexer_.Accept(","));
        lexer_.Expect(";");
      } else if (!lexer_.Accept(".noreturn")) {
        return;
      }
    }
  }

  void ParseBody() {
    lines_.BeginFunction();
    Function& function = builder_.function();
    ParseScope();
    if (!EndsInReturn(function) ||
        last_label_ == function.instructions.size()) {
      Instruction ret = lines_.Here();
      ret.spelling = ret.opcode = "ret";
      ret.line = closing_line_;
      function.instructions.push_back(ret);
    }
  }

  void ParseScope() {
    lexer_.Expect("{");
    // The module's and the parameters' scopes have no braces.
    lexer_.CheckLimit(builder_.symbols.depth(), kMaxNesting,
                      "levels of nesting");
    builder_.symbols.OpenScope();
    while (!lexer_.AtEnd() && !lexer_.Is("}")) ParseStatement();
    closing_line_ = lexer_.token().line;
    lexer_.Expect("}");
    CloseScope();
  }

  void ParseStatement() {
    if (lexer_.Is(TokenKind::kWord) || lexer_.Is("@")) {
      Instruction instruction = lines_.Here();
      instructions_.ParseGuard(instruction);
      if (!lexer_.Is(TokenKind::kWord)) lexer_.Expected("an instruction");
      const Token word = lexer_.Take();
      if (instruction.guard == kNone && lexer_.Accept(":")) {
        ParseLabeled(word);
        return;
      }
      instructions_.Parse(word, instruction);
      builder_.function().instructions.push_back(instruction);
    } else if (lexer_.Accept(".loc")) {
      lines_.ParseLocation();
    } else if (lexer_.Is("{")) {
      ParseScope();
    } else if (lexer_.Accept(".pragma")) {
      SkipPragma(lexer_);
    } else if (lexer_.Accept(".file")) {
      lines_.ParseFile();
    } else if (lexer_.Accept(".target")) {
      do {
        lexer_.ExpectName("a target like sm_80");
      } while (lexer_.Accept(","));
    } else if (const bool is_extern = lexer_.Accept(".extern");
               AtDeclaration(lexer_)) {
      ParseDeclaration(builder_, is_extern);
    } else if (lexer_.Is(".func") || lexer_.Peek().text == ".func") {
      lexer_.Report(lexer_.token().line, Kind::kUnsupported,
                    "a function that is declared inside another is not "
                    "supported; declare it in the module");
    } else {
      lexer_.Expected("an instruction or a declaration");
    }
  }

  void ParseLabeled(const Token& label) {
    Function& function = builder_.function();
    builder_.CountDeclarations();
    if (lexer_.Accept(".branchtargets")) {
      const auto index = static_cast<uint32_t>(function.branch_targets.size());
      builder_.Declare(label.text, {OperandKind::kTargets, index}, label.line);
      ParseBranchTargets();
    } else if (lexer_.Is(".callprototype") || lexer_.Is(".calltargets")) {
      const auto index = static_cast<uint32_t>(function.prototypes.size());
      builder_.Declare(label.text, {OperandKind::kPrototype, index},
                       label.line);
      if (lexer_.Take().text == ".callprototype") {
        function.prototypes.push_back(ParsePrototype());
      } else {
        ParseCallTargets();
      }
      lexer_.Expect(";");
    } else {
      last_label_ = static_cast<uint32_t>(function.instructions.size());
      if (!builder_.symbols.DefineLabel(label.text, last_label_)) {
        lexer_.Malformed(label.line, "the label {} is defined twice",
                         Cite(label.text));
      }
    }
  }

  void ParseBranchTargets() {
    std::vector<SymbolTable::LabelUse> uses;
    do {
      const uint32_t line = lexer_.token().line;
      const std::string_view name = lexer_.ExpectName("a label");
      const std::optional<uint32_t> count = ParseRangeCount(lexer_);
      builder_.CountDeclarations(count.value_or(1));
      if (!count) {
        uses.push_back({name, line, nullptr});
        continue;
      }
      for (const std::string_view member : NameRange(builder_, name, *count)) {
        uses.push_back({member, line, nullptr});
      }
    } while (lexer_.Accept(","));
    if (uses.empty()) lexer_.Expected("a label");
    lexer_.Expect(";");
    // The list's elements stay where they are when the list itself moves.
    std::vector<uint32_t>& targets =
        builder_.function().branch_targets.emplace_back(uses.size());
    for (size_t i = 0; i < uses.size(); ++i) {
      uses[i].target = &targets[i];
      builder_.symbols.UseLabel(uses[i]);
    }
  }

  Prototype ParsePrototype() {
    Prototype prototype{.result_sizes = ParseFormalSizes(lexer_)};
    lexer_.Expect("_");
    prototype.parameter_sizes = ParseFormalSizes(lexer_);
    LaunchBounds ignored;
    ParseDirectives(ignored);
    return prototype;
  }

  // All the targets have one signature, so the first stands for them.
  void ParseCallTargets() {
    const std::optional<uint32_t> first = ParseFunctionName(builder_);
    while (lexer_.Accept(",")) ParseFunctionName(builder_);
    if (first) builder_.AddPrototypeOf(*first);
  }

  void CloseScope() {
    if (const auto use = builder_.symbols.CloseScope()) {
      lexer_.Malformed(use->line, "the label {} is not defined",
                       Cite(use->name));
    }
  }

  Builder& builder_;
  Lexer& lexer_;
  InstructionParser& instructions_;
  LineTable& lines_;
  uint32_t last_label_ = kNone;  // The instruction that it marks.
  uint32_t closing_line_ = 0;    // Of the last `}`.
};

}  // namespace

void ParseFunction(Builder& builder, InstructionParser& instructions,
                   LineTable& lines) {
  FunctionParser(builder, instructions, lines).Parse();
}

std::optional<uint32_t> ParseFunctionName(Builder& builder) {
  const uint32_t line = builder.lexer.token().line;
  const std::string_view name = builder.lexer.ExpectName("a function's name");
  const std::optional<Symbol> symbol = builder.Resolve(name, line);
  if (symbol && symbol->kind == OperandKind::kFunction) return symbol->index;
  builder.lexer.Malformed(line, "{} is not a function", Cite(name));
  return std::nullopt;
}

bool HaveSameSignature(const Module& module, const Function& a,
                       const Function& b) {
  return a.is_kernel == b.is_kernel &&
         module.PrototypeOf(a) == module.PrototypeOf(b);
}

void SkipPragma(Lexer& lexer) {
  do {
    lexer.ExpectString("a string");
  } while (lexer.Accept(","));
  lexer.Expect(";");
}

}  // namespace mgpu::sim::ptx
