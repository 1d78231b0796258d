// The state that the parts of the parser share.

#ifndef MGPU_SIM_PTX_PARSE_BUILDER_H_
#define MGPU_SIM_PTX_PARSE_BUILDER_H_

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"

namespace mgpu::sim::ptx {

// Owns a module's text and everything else that its views point to.
class ModuleArena {
 public:
  explicit ModuleArena(std::string text) : text_(std::move(text)) {}

  // A NUL follows it.
  std::string_view text() const { return text_; }

  template <typename T>
  std::span<T> Copy(std::span<const T> items) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (items.empty()) return {};
    T* copy = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  std::string_view CopyText(std::string_view text) {
    const std::span<char> copy = Copy<char>(text);
    return {copy.data(), copy.size()};
  }

 private:
  std::string text_;
  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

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

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_BUILDER_H_
