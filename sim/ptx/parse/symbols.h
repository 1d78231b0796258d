// PTX's nested scopes: which declaration a name means, and where a label is.

#ifndef MGPU_SIM_PTX_PARSE_SYMBOLS_H_
#define MGPU_SIM_PTX_PARSE_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

struct Symbol {
  // kRegister, kVariable, kFunction, kTargets or kPrototype.
  OperandKind kind = OperandKind::kRegister;
  // What an Operand of that kind holds. For a register, instead, its number
  // among all that the function declares, used or not.
  uint32_t index = 0;
  Type type = Type::kB32;  // Of a register.
  uint8_t components = 1;  // Of a register.
};

class SymbolTable {
 public:
  // A use of a label, whose instruction index goes to `*target`.
  struct LabelUse {
    std::string_view name;
    uint32_t line;
    uint32_t* target;
  };

  // The module's scope is open from the start, at depth 0.
  size_t depth() const { return scopes_.size(); }
  void OpenScope();

  // Resolves the uses of this scope's labels. Returns a use that no label can
  // satisfy any more, if there is one.
  std::optional<LabelUse> CloseScope();

  // These return false if the innermost scope has the name already.
  bool Declare(std::string_view name, const Symbol& symbol);
  // Declares `prefix<count>`: registers numbered upwards from `first`.
  bool DeclareRange(std::string_view prefix, uint32_t count,
                    const Symbol& first);
  bool DefineLabel(std::string_view name, uint32_t instruction);

  std::optional<Symbol> Find(std::string_view name) const;

  // A label may follow its uses, so `use.target` is set when its scope closes.
  void UseLabel(const LabelUse& use) { label_uses_.push_back(use); }

 private:
  // A stack of declarations that is also a hash table. It allocates nothing for
  // each name, since a module may have millions.
  class Shelf {
   public:
    struct Entry {
      std::string_view name;
      Symbol symbol;
      uint32_t count;
      uint32_t depth;
      uint32_t hash = 0;
      uint32_t older = kNone;  // The next entry in its bucket.
    };

    size_t size() const { return entries_.size(); }
    bool Push(Entry entry);
    void PopTo(size_t size);
    // Returns the innermost entry called `name` whose count exceeds `number`.
    const Entry* Find(std::string_view name, uint64_t number = 0) const;

   private:
    size_t Bucket(uint32_t hash) const { return hash & (buckets_.size() - 1); }

    std::vector<Entry> entries_;
    // The newest entry of each. Their number is a power of two.
    std::vector<uint32_t> buckets_ = std::vector<uint32_t>(64, kNone);
  };

  // The sizes of the members below when the scope opened.
  struct Scope {
    size_t names;
    size_t ranges;
    size_t labels;
    size_t label_uses;
  };

  std::vector<Scope> scopes_;
  Shelf names_;
  Shelf ranges_;
  Shelf labels_;
  std::vector<LabelUse> label_uses_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_SYMBOLS_H_
