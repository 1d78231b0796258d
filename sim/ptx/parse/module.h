// A PTX module after parsing: every name resolved, every declaration checked.
//
// The parser knows PTX's grammar, scopes and opcodes, and checks that a call
// fits its callee. It does not know which modifiers and operands an opcode
// takes: whoever decodes an instruction checks those.
//
// All views point into the Module's own storage and last as long as it does. A
// Module never changes, so any number of threads may read it.

#ifndef MGPU_SIM_PTX_PARSE_MODULE_H_
#define MGPU_SIM_PTX_PARSE_MODULE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

// An index that refers to nothing.
inline constexpr uint32_t kNone = UINT32_MAX;

// A place in the source from which the PTX was compiled, as `.loc` gives it.
struct SourceLocation {
  uint32_t file = kNone;  // Index into Module::files.
  uint32_t line = 0;      // 0 if unknown.
  uint32_t column = 0;
};

enum class OperandKind : uint8_t {
  kRegister,   // `index` into Function::registers.
  kSpecial,    // A special register that PTX has. `name` is like "%tid.x".
  kInteger,    // `value`, in two's complement. Expressions are folded.
  kFloat32,    // `value` holds the bits of a 0f literal.
  kFloat64,    // `value` holds the bits of a 0d or decimal literal.
  kVariable,   // The address of Module::variables[index], plus `value` bytes.
  kFunction,   // `index` into Module::functions.
  kLabel,      // `index` into Function::instructions.
  kTargets,    // `index` into Function::branch_targets.
  kPrototype,  // `index` into Function::prototypes. Also for `.calltargets`.
  kSink,       // `_`
  // `[base + value]`. elements[0] is the base: a kRegister, a kVariable (with a
  // `value` of 0), or for an absolute address the kInteger 0. Further elements
  // are what follows a comma, as in `[map, {x, y}]`.
  kAddress,
  kVector,  // `{a, b}`, or a whole vector register: `elements`.
  kPair,    // `a|b`: two `elements`.
  kList,    // `(a, b)` in a call: `elements`, possibly none.
};

struct Operand {
  OperandKind kind = OperandKind::kSink;
  // For a kRegister: `!p` on a predicate, or `-r` in a video instruction.
  bool negated = false;
  uint32_t index = kNone;
  uint64_t value = 0;
  // For a kSpecial, its name. For a kRegister, its video selector, such as
  // "b0" or "h10"; usually empty.
  std::string_view name;
  std::span<const Operand> elements;
};

// Returns the bits that a literal has as an operand of type `type`, or nothing
// if `operand` is no literal or does not suit the type. Integers are truncated.
std::optional<uint64_t> LiteralBits(const Operand& operand, Type type);

// `@p opcode.modifier.modifier operand, operand;`
//
// A call always has the operands (kList of results, callee, kList of
// arguments), however it was written. The callee is a kFunction, or a kRegister
// and then a kPrototype follows as the fourth. The lists have the lengths of
// the callee's; a kVariable in them is a .param of the matching size.
struct Instruction {
  std::string_view spelling;  // "ld.shared::cta.v2.f32"
  std::string_view opcode;    // "ld"
  // {"shared::cta", "v2", "f32"}. Shared by all instructions of one spelling.
  std::span<const std::string_view> modifiers;
  std::span<const Operand> operands;
  uint32_t guard = kNone;  // A predicate's index into Function::registers.
  bool guard_negated = false;
  uint32_t line = 0;  // In the PTX, from 1.
  // For inlined code, `source` is the innermost place and `inlined_at` the
  // outermost call, which is in the function's own source.
  SourceLocation source;
  SourceLocation inlined_at;
};

// A scalar register. A vector register is one RegisterDeclaration per
// component.
struct RegisterDeclaration {
  std::string_view name;
  Type type = Type::kB32;
};

// Part of an initializer that is known only once the module has addresses:
// bytes [first_byte, first_byte + size) of the target's address plus `addend`
// go to `offset` in the variable.
struct Relocation {
  uint64_t offset = 0;
  uint8_t size = 8;
  uint8_t first_byte = 0;
  bool is_function = false;  // `target` indexes functions, else variables.
  bool generic = false;      // A generic address, else one in its own space.
  uint32_t target = kNone;
  int64_t addend = 0;
};

// A variable of the module or of a function, or a formal parameter.
struct Variable {
  std::string_view name;
  Space space = Space::kGlobal;
  Type type = Type::kB8;   // Of one scalar element.
  uint64_t size = 0;       // In bytes. 0 for an array without a length.
  uint32_t alignment = 1;  // A power of two.
  uint32_t owner = kNone;  // The function that declares it, if any.
  // For a formal parameter in .param, its offset in the owner's parameter area.
  // For one in .reg, its index into the owner's registers.
  uint64_t offset = 0;
  // A .global or .const that is declared here and defined nowhere.
  bool is_extern = false;
  // A .shared that names the start of the launch's dynamic shared memory: an
  // `.extern` array, or MLIR's `__dynamic_shmem__N`. Its size is 0.
  bool is_dynamic_shared = false;
  // The first bytes of a .global or .const. The rest are zero.
  std::vector<uint8_t> initializer;
  std::vector<Relocation> relocations;
  uint32_t line = 0;
};

// What a call through a pointer passes: the size in bytes of each item.
struct Prototype {
  bool operator==(const Prototype&) const = default;

  std::vector<uint64_t> result_sizes;
  std::vector<uint64_t> parameter_sizes;
};

// A kernel's performance and cluster directives. Missing dimensions are 1.
struct LaunchBounds {
  using Dimensions = std::array<uint32_t, 3>;
  std::optional<Dimensions> max_threads;       // .maxntid: limits the product.
  std::optional<Dimensions> required_threads;  // .reqntid
  std::optional<Dimensions> required_cluster;  // .reqnctapercluster
  std::optional<uint32_t> max_cluster_rank;    // .maxclusterrank
  std::optional<uint32_t> max_registers;       // .maxnreg
  // What the kernel's source promises. PTX has no directive for these, so they
  // come as `.pragma "known_grid_size X Y Z"` and "known_block_size X Y Z".
  std::optional<Dimensions> known_grid;
  std::optional<Dimensions> known_block;
  bool explicit_cluster = false;     // .explicitcluster
  bool blocks_are_clusters = false;  // .blocksareclusters
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  // False for an extern such as `vprintf` or `__nv_sinf`, which has results and
  // parameters but no instructions.
  bool is_defined = false;
  uint32_t line = 0;

  // Indices into Module::variables.
  std::vector<uint32_t> results;
  std::vector<uint32_t> parameters;
  std::vector<uint32_t> variables;  // Those of the body, in any scope.

  // The parameter area holds the .param parameters, then the .param results.
  uint64_t formal_bytes = 0;

  // The registers that instructions name, and .reg parameters. One that is
  // declared and never used takes no place.
  std::vector<RegisterDeclaration> registers;
  // Control never runs off the end: the last instruction of a definition is an
  // unguarded `ret`, which the parser adds where it is needed.
  std::vector<Instruction> instructions;
  // The `.branchtargets` lists, as indices into `instructions`.
  std::vector<std::vector<uint32_t>> branch_targets;
  std::vector<Prototype> prototypes;
  LaunchBounds bounds;
};

struct Module {
  // Returns the index of the function or kernel called `name`, in O(log n).
  std::optional<uint32_t> FindFunction(std::string_view name) const;

  Prototype PrototypeOf(const Function& function) const;

  // Returns line `line` of the PTX for a message: trimmed, shortened if it is
  // long, and printable. Takes time in proportion to the text.
  std::string QuoteLine(uint32_t line) const;

  uint32_t version = 0;     // Of the ISA: 80 for `.version 8.0`.
  std::string_view target;  // "sm_90a"
  std::string_view text;

  // A declaration and its definition are one entry, and an `.alias` is resolved
  // to the function that it names.
  std::vector<Function> functions;
  std::vector<uint32_t> functions_by_name;  // Sorted indices.
  std::vector<Variable> variables;
  std::vector<std::string> files;  // The paths of `.file` directives.

  // Owns what the views point to.
  std::shared_ptr<const void> storage;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_MODULE_H_
