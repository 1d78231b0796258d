// The state that the parts of the parser share.

#ifndef MGPU_SIM_PTX_PARSE_BUILDER_H_
#define MGPU_SIM_PTX_PARSE_BUILDER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/arena.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"

namespace mgpu::sim::ptx {

// A module under construction. Problems go to `lexer`, after which the module
// is only ever thrown away.
class Builder {
 public:
  explicit Builder(ModuleArena& storage)
      : arena(storage), lexer(storage.text()) {
    CountCode();
  }

  // Makes `function` the one to which declarations and instructions go, and
  // which is to become module.functions[index].
  void BeginFunction(Function& function, uint32_t index);
  void EndFunction();
  bool InFunction() const { return function_ != nullptr; }
  Function& function() { return *function_; }

  // Reports a name that the innermost scope has already.
  void Declare(std::string_view name, const Symbol& symbol, uint32_t line);

  // Declares the register `name`, or the range `name<count>`.
  void DeclareRegisters(std::string_view name, std::optional<uint32_t> count,
                        Type type, uint8_t components, uint32_t line);

  // Returns the index in function().registers of the first component of a
  // declared register. Its first use adds it there.
  uint32_t UseRegister(std::string_view name, const Symbol& symbol);

  // Returns its index.
  uint32_t AddVariable(Variable variable);

  // Adds a function's signature to function().prototypes, and returns its
  // index.
  uint32_t AddPrototypeOf(uint32_t callee);

  // Counts more variables, functions or labels against the limit.
  void CountDeclarations(uint64_t count = 1);

  // The same for a .param that is declared or passed.
  void CountParameterBytes(uint64_t bytes);

  // The same for operands. Those that the text spells out are counted already.
  void CountOperands(uint64_t count, uint32_t line);

  // Reports a name that is not declared.
  std::optional<Symbol> Resolve(std::string_view name, uint32_t line);

  ModuleArena& arena;
  Lexer lexer;
  Module module;
  SymbolTable symbols;
  bool is_from_llvm = false;
  uint64_t initializer_bytes = 0;

 private:
  // Counts statements and operands from their punctuation, so that a module
  // with too many is refused before they take any memory.
  void CountCode();

  Function* function_ = nullptr;
  uint32_t function_index_ = kNone;
  uint64_t declared_registers_ = 0;
  uint64_t declarations_ = 0;
  uint64_t parameter_bytes_ = 0;
  uint64_t operands_ = 0;
  // For each declared register, its index in the function that last used it.
  struct Use {
    uint32_t generation = 0;
    uint32_t index = 0;
  };
  std::vector<Use> uses_;
  uint32_t generation_ = 0;  // Counts the calls of BeginFunction.
};

// Returns the size of each variable in `indices`, as a Prototype holds them.
std::vector<uint64_t> SizesOf(const Module& module,
                              std::span<const uint32_t> indices);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_BUILDER_H_
