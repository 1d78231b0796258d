#include "tools/diff/file_suite.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "sim/numeric/float.h"
#include "sim/ptx/parse/loader.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"
#include "support/file.h"
#include "support/format.h"
#include "support/number.h"
#include "support/text.h"
#include "tools/diff/case.h"
#include "tools/process/failure.h"

namespace mgpu::tools::diff {
namespace {

using sim::ptx::Type;

constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 30;

Result<std::array<uint32_t, 3>> ParseDimensions(std::string_view text) {
  const std::vector<std::string_view> pieces = Split(text, ',');
  std::array<uint32_t, 3> dimensions = {1, 1, 1};
  for (size_t i = 0; i < pieces.size(); ++i) {
    const std::optional<uint32_t> size = ParseNumber<uint32_t>(pieces[i]);
    if (i >= dimensions.size() || size.value_or(0) == 0) {
      return Fail(kWrongUsage, "{} is not of the form X, X,Y or X,Y,Z",
                  Quote(text));
    }
    dimensions[i] = *size;
  }
  return dimensions;
}

std::optional<uint64_t> ParseValue(Type type, std::string_view text) {
  if (IsFloat(type)) {
    const std::optional<double> value = ParseNumber<double>(text);
    if (!value) return std::nullopt;
    return FromDouble(FormatOf(type), *value);
  }
  const bool negative = text.starts_with('-');
  const auto magnitude = ParseNumber<uint64_t>(text.substr(negative ? 1 : 0));
  const uint64_t all_ones = UINT64_MAX >> (64 - 8 * SizeOf(type));
  if (!magnitude || *magnitude > (negative ? all_ones / 2 + 1 : all_ones)) {
    return std::nullopt;
  }
  return negative ? -*magnitude : *magnitude;
}

// Floats lie in [-1, 1). Integers can serve as indices into the buffer.
uint64_t RandomValue(Type type, uint64_t count, std::mt19937_64& random) {
  if (!IsFloat(type)) return random() % count;
  return FromDouble(FormatOf(type),
                    static_cast<double>(random() >> 11) * 0x1p-52 - 1);
}

Result<Argument> ParseArgument(std::string_view text, std::mt19937_64& random) {
  const Failure malformed = Fail(
      kWrongUsage,
      "cannot read the argument {}\nWrite a value as u32=5, and a buffer of up "
      "to 1 GiB as f32[1024], f32[1024]=0 or f32[]=@FILE.",
      Quote(text));
  const std::string_view shape = text.substr(0, text.find('='));
  const std::string_view value =
      text.substr(std::min(shape.size() + 1, text.size()));
  const std::string_view name = shape.substr(0, shape.find('['));
  const std::string_view brackets = shape.substr(name.size());
  const Type type = sim::ptx::ParseType(name).value_or(Type::kOpaque);
  if (type == Type::kOpaque || type == Type::kPred || type == Type::kB128 ||
      type == Type::kTf32 || IsPacked(type)) {
    return malformed;
  }
  Argument argument{
      brackets.empty() ? Argument::Role::kValue : Argument::Role::kBuffer,
      type};
  if (brackets == "[]" && value.starts_with('@')) {
    MGPU_ASSIGN_OR_RETURN(argument.bytes,
                          ReadFile(std::string(value.substr(1))));
    if (!argument.bytes.empty() && argument.bytes.size() % SizeOf(type) == 0) {
      return argument;
    }
    return Fail(kWrongUsage, "{} does not hold one or more whole .{} elements",
                Quote(value.substr(1)), name);
  }
  uint64_t count = brackets.empty() ? 1 : 0;
  if (brackets.ends_with(']')) {
    count = ParseNumber<uint64_t>(brackets.substr(1, brackets.size() - 2))
                .value_or(0);
  }
  const std::optional<uint64_t> fill = ParseValue(type, value);
  const bool is_random = shape == text && !brackets.empty();
  if (count == 0 || count > kMaxBufferBytes / SizeOf(type) ||
      !(fill || is_random)) {
    return malformed;
  }
  for (uint64_t i = 0; i < count; ++i) {
    argument.Append(fill ? *fill : RandomValue(type, count, random));
  }
  return argument;
}

Status CheckArguments(const sim::ptx::Module& module,
                      const sim::ptx::Function& kernel,
                      const std::vector<Argument>& arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    return Fail(kWrongUsage,
                "kernel {} has {} parameters, and --arg was given {} times",
                Quote(kernel.name), kernel.parameters.size(), arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const uint64_t wanted = module.variables[kernel.parameters[i]].size;
    const uint64_t given = arguments[i].role == Argument::Role::kValue
                               ? arguments[i].bytes.size()
                               : sizeof(void*);
    if (wanted == given) continue;
    return Fail(kWrongUsage,
                "parameter {} of kernel {} has {} bytes, and its --arg has {}",
                i + 1, Quote(kernel.name), wanted, given);
  }
  return {};
}

}  // namespace

Result<Suite> FileSuite(const FileOptions& options, const std::string& only,
                        uint64_t seed) {
  MGPU_ASSIGN_OR_RETURN(const std::string text, ReadFile(options.path));
  MGPU_ASSIGN_OR_RETURN(const auto module, sim::ptx::ParseModule(text));
  const auto common = std::make_shared<Case>(
      Case{.image = std::string(module->text),
           .shared_bytes = options.shared_bytes,
           .tolerance = {options.tolerance, options.tolerance}});
  MGPU_ASSIGN_OR_RETURN(common->grid, ParseDimensions(options.grid));
  MGPU_ASSIGN_OR_RETURN(common->block, ParseDimensions(options.block));
  std::mt19937_64 random(seed);
  for (const std::string& argument : options.arguments) {
    MGPU_ASSIGN_OR_RETURN(common->arguments.emplace_back(),
                          ParseArgument(argument, random));
  }
  Suite suite;
  for (const sim::ptx::Function& kernel : module->functions) {
    const std::string name(kernel.name);
    if (!kernel.is_kernel || name.find(only) == std::string::npos) continue;
    MGPU_RETURN_IF_ERROR(CheckArguments(*module, kernel, common->arguments));
    suite.push_back({name, [common, name] {
                       Case launch = *common;
                       launch.kernel = name;
                       return launch;
                     }});
  }
  if (std::ranges::count(common->arguments, Argument::Role::kBuffer,
                         &Argument::role) == 0) {
    return Fail(kWrongUsage,
                "no --arg is a buffer, so nothing can be compared");
  }
  return suite;
}

}  // namespace mgpu::tools::diff
