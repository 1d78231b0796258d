#include "tools/program/spec.h"

#include <tuple>

#include "tools/process/environment.h"
#include "tools/process/failure.h"

namespace mgpu::tools {
namespace {

const Environment kDefaults = {{"MGPU_BACKEND", "sim"},
                               {"MGPU_CHECK", "error"}};

}  // namespace

Result<Environment> ResolveSettings(const Environment& flags) {
  Environment settings = kDefaults;
  Options ignored;
  for (const OptionInfo& option : OptionTable()) {
    const auto flag = flags.find(option.variable);
    const bool is_flag = flag != flags.end();
    const std::string value =
        is_flag ? flag->second : Variable(option.variable);
    if (value.empty()) {
      // An empty flag hides its variable, and so means the default too.
      if (is_flag) settings.try_emplace(option.variable);
      continue;
    }
    if (const Status valid = option.set(value, ignored); !valid) {
      return InContext(is_flag ? option.flag : option.variable, valid.error());
    }
    settings[option.variable] = value;
  }
  return settings;
}

Options OptionsOf(const Environment& settings) {
  Options options;
  for (const OptionInfo& option : OptionTable()) {
    const auto setting = settings.find(option.variable);
    if (setting == settings.end()) continue;
    std::ignore = option.set(setting->second, options);
  }
  return options;
}

std::vector<std::string> RunArguments(const ProgramSpec& spec) {
  std::vector<std::string> arguments = {"run"};
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) arguments.push_back(Format("{}={}", flag, value));
  };
  for (const OptionInfo& option : OptionTable()) {
    const auto setting = spec.settings.find(option.variable);
    const auto usual = kDefaults.find(option.variable);
    if (setting == spec.settings.end()) continue;
    if (usual != kDefaults.end() && *usual == *setting &&
        Variable(option.variable).empty()) {
      continue;
    }
    add(option.flag, setting->second);
  }
  if (spec.stand_ins) arguments.emplace_back("--stand-ins");
  if (spec.file.empty()) {
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), spec.command.begin(), spec.command.end());
    return arguments;
  }
  add("--mlir", spec.mlir);
  for (const std::string& pipeline : spec.lowering.pipelines) {
    add("--pipeline", pipeline);
  }
  add("--features", spec.lowering.features);
  add("--entry", spec.entry);
  for (const std::string& library : spec.shared_libraries) {
    add("--shared-lib", library);
  }
  if (spec.no_instrument) arguments.emplace_back("--no-instrument");
  arguments.push_back(spec.file);
  return arguments;
}

}  // namespace mgpu::tools
