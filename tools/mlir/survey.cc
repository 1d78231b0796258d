#include "tools/mlir/survey.h"

#include <set>
#include <utility>

#include "support/format.h"
#include "support/number.h"
#include "support/text.h"

namespace mgpu::tools {
namespace {

std::string StringAt(const std::vector<std::string_view>& entries,
                     std::string_view key) {
  return FromLiteral(Lookup(entries, key).value_or(""));
}

// Reads `(A, B) -> R`, `(A) -> (R, S)` or `!llvm.func<R (A, B)>`.
Function ReadFunction(const Operation& operation) {
  Function function = {.name = StringAt(operation.properties, "sym_name")};
  std::string_view type =
      Lookup(operation.properties, "function_type").value_or("");
  const bool is_llvm = operation.dialect() == "llvm";
  if (is_llvm && !Items(type).empty()) type = Items(type).front();
  const std::vector<std::string_view> words = SplitOutside(type, ' ');
  if (words.empty()) return function;
  const std::string_view results = is_llvm ? words.front() : words.back();
  for (const auto item : Items(is_llvm ? words.back() : words.front())) {
    function.parameters.emplace_back(item);
  }
  if (results.starts_with('(')) {
    for (const auto item : Items(results)) function.results.emplace_back(item);
  } else if (results != "void") {
    function.results.emplace_back(results);
  }
  return function;
}

void ReadTargets(const Operation& module, std::optional<Target>& newest) {
  for (const std::string_view attribute :
       Items(Lookup(module.properties, "targets").value_or(""))) {
    if (!attribute.starts_with("#nvvm.target")) continue;
    const std::vector<std::string_view> entries = Items(attribute);
    const std::vector<std::string_view> flags =
        Items(Lookup(entries, "flags").value_or(""));
    Target target = {.chip = StringAt(entries, "chip"),
                     .features = StringAt(entries, "features"),
                     .fast_math = Lookup(flags, "fast").has_value(),
                     .flush_to_zero = Lookup(flags, "ftz").has_value()};
    for (const auto library : Items(Lookup(entries, "link").value_or(""))) {
      target.libraries.push_back(FromLiteral(library));
    }
    if (!newest ||
        ComputeCapability(target.chip) > ComputeCapability(newest->chip)) {
      newest = std::move(target);
    }
  }
}

// A launch's operands are its tokens, three grid sizes, three block sizes, and
// then the cluster sizes, if any.
bool LaunchesClusters(const Operation& operation) {
  constexpr size_t kClusterSegment = 7;
  if (!operation.name.starts_with("gpu.launch")) return false;
  const std::vector<std::string_view> segments =
      Items(Lookup(operation.properties, "operandSegmentSizes").value_or(""));
  return segments.size() > kClusterSegment && segments[kClusterSegment] != "0";
}

// Follows operations in order, to see whether one inside an `async.execute`
// takes a token from outside it.
class TaskWatcher {
 public:
  bool CapturesToken(const Operation& operation) {
    while (!tasks_.empty() && operation.indent <= tasks_.back().indent) {
      tasks_.pop_back();
    }
    bool captures = false;
    if (!tasks_.empty()) {
      std::set<std::string_view>& defined = tasks_.back().defined;
      for (size_t i = 0; i < operation.inputs.size(); ++i) {
        captures |= operation.inputs[i] == kTokenType &&
                    !defined.contains(ValueName(operation.operands.at(i)));
      }
      defined.insert(ValueName(operation.results));
    }
    if (operation.name == "async.execute") tasks_.push_back({operation.indent});
    return captures;
  }

 private:
  struct Task {
    size_t indent;
    std::set<std::string_view> defined;
  };

  // `%4` for the results `%4:2` and for the operand `%4#1`.
  static std::string_view ValueName(std::string_view value) {
    return value.substr(0, value.find_first_of(":#"));
  }

  std::vector<Task> tasks_;
};

}  // namespace

// Turns `loc(#loc7)` into "a.mlir:12" by way of `#loc7 = loc("a.mlir":12:3)`.
std::string Place(std::string_view generic_ir, std::string_view location) {
  const std::vector<std::string_view> alias = Items(location);
  if (alias.empty()) return "";
  const std::string definition = Format("\n{} = loc(", alias.front());
  const size_t start = generic_ir.find(definition);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = generic_ir.substr(start + definition.size());
  const std::vector<std::string_view> parts =
      SplitOutside(rest.substr(0, rest.find('\n')), ':');
  if (parts.size() < 3 || !parts[0].starts_with('"')) return "";
  return Format("{}:{}", FromLiteral(parts[0]), parts[1]);
}

bool IsPlainMemoryOperation(const Operation& operation) {
  const std::string_view name = operation.name;
  return (name == "gpu.alloc" || name == "gpu.dealloc" ||
          name == "gpu.memcpy" || name == "gpu.memset") &&
         !Mentions(operation.outputs, kTokenType) &&
         !Lookup(operation.properties, "hostShared");
}

int ComputeCapability(std::string_view chip) {
  return chip.starts_with("sm_") ? LeadingNumber(chip.substr(3)) : 0;
}

bool Survey::Has(std::string_view prefix) const {
  const auto next = operations.lower_bound(prefix);
  return next != operations.end() && next->first.starts_with(prefix);
}

std::vector<std::string> Survey::Unlowered() const {
  std::vector<std::string> names;
  for (const auto& [name, location] : operations) {
    const bool translates = name.starts_with("llvm.") ||
                            name.starts_with("omp.") ||
                            name == "builtin.module" || name == "gpu.binary" ||
                            name == "gpu.launch_func";
    if (!translates) names.push_back(name);
  }
  return names;
}

Survey SurveyModule(std::string_view generic_ir) {
  constexpr size_t kMemberIndent = 2;  // Of the outermost module's operations.
  Survey survey;
  std::optional<Function> declared;  // Until its first operation comes.
  Function* function = nullptr;
  TaskWatcher tasks;
  for (const std::string_view line : Split(generic_ir, '\n')) {
    if (line == "{-#") break;  // Resources follow, whose keys may be quoted.
    const std::optional<Operation> operation = ParseOperation(line);
    if (operation && operation->indent <= kMemberIndent) {
      function = nullptr;
      declared.reset();
      if (operation->name == "func.func" || operation->name == "llvm.func") {
        declared = ReadFunction(*operation);
      }
    } else if (operation && declared) {
      function = &survey.functions.emplace_back(*std::exchange(declared, {}));
    }
    if (function != nullptr) function->has_tokens |= Mentions(line, kTokenType);
    survey.has_mapped_loops |= Mentions(line, "#gpu.loop_dim_map<");
    survey.tokens_cross_tasks |=
        Mentions(line, "!async.value<!gpu.async.token>") ||
        (operation && tasks.CapturesToken(*operation));
    if (!operation) continue;

    survey.operations.emplace(operation->name, operation->location);
    survey.has_tensors |= operation->outputs.starts_with("tensor<");
    survey.has_clusters |= LaunchesClusters(*operation);
    survey.has_host_shared_memory |=
        Lookup(operation->properties, "hostShared").has_value();
    if (operation->name == "gpu.module") ReadTargets(*operation, survey.target);
    if (function != nullptr && !function->first_plain_operation &&
        IsPlainMemoryOperation(*operation)) {
      function->first_plain_operation = operation->location;
    }
  }
  return survey;
}

}  // namespace mgpu::tools
