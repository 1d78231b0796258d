// How a family of instructions joins the front end: it defines a `Family`,
// and sim/ptx/isa/families.cc lists it.

#ifndef MGPU_SIM_PTX_LOWER_FAMILY_H_
#define MGPU_SIM_PTX_LOWER_FAMILY_H_

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace mgpu::sim::ptx {

class Decoder;
struct Function;

struct Opcode {
  // "add". It may go on with leading modifiers, as "cp.async.bulk" does: the
  // longest match decodes an instruction, and finds those modifiers taken.
  std::string_view name;
  std::string_view forms;  // What is supported, for the manual.
  void (*decode)(Decoder& decoder);
};

struct Family {
  std::string_view title;  // A heading in the manual.
  std::span<const Opcode> opcodes;
  // Decodes a call of a function that the module declares and does not define,
  // through `Decoder::Argument` and `Decoder::Returned`. Returns false, having
  // done nothing, if `name` is not one of this family's.
  bool (*decode_extern)(Decoder& decoder, std::string_view name) = nullptr;
  std::vector<std::string_view> (*extern_names)() = nullptr;  // For the manual.
  // If the family must see other instructions of `function` run, returns what
  // emits its ops ahead of each. That takes no modifier and no operand.
  std::function<void(Decoder&)> (*watch)(const Function& function) = nullptr;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_FAMILY_H_
