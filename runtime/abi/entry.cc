#include "runtime/abi/entry.h"

#include <string_view>
#include <vector>

#include "runtime/report/output.h"
#include "runtime/report/place.h"
#include "support/probed_memory.h"
#include "support/text.h"

namespace mgpu {
namespace {

std::string Describe(const Dim3& size) {
  return Format("{}x{}x{}", size.x, size.y, size.z);
}

std::string Describe(const LaunchConfig& config) {
  return Format("{{grid {}{} block {} smem {}}}", Describe(config.grid),
                config.cluster ? " cluster " + Describe(*config.cluster) : "",
                Describe(config.block), config.shared_bytes);
}

}  // namespace

std::string Logged::ToString() const {
  if (type_ == Type::kSigned) return Format("{}", static_cast<int64_t>(bits_));
  if (type_ == Type::kUnsigned) return Format("{}", bits_);
  if (type_ == Type::kLaunch)
    return Describe(*reinterpret_cast<const LaunchConfig*>(bits_));
  if (bits_ == 0) return "null";
  const auto* text = reinterpret_cast<const char*>(bits_);
  if (type_ == Type::kText && IsReadableText(text)) return Quote(text);
  return Format("{:#x}", bits_);
}

Backend& Entry::MakeBackend(const void* image) {
  return Runtime::Get().backend(image);
}

void Entry::EndForLackOfMemory() {
  Report({Kind::kOutOfMemory, "the host has no memory left for this call"});
  FlushAndExit(kExitFinding);
}

void Entry::LogIfAsked(const std::optional<Logged>& result) const {
  if (!Runtime::Get().options().log) return;
  const std::vector<std::string_view> names = Split(names_, ',');
  std::vector<std::string> arguments;
  for (const Logged& argument : arguments_) {
    arguments.push_back(
        Format("{}={}", Trim(names[arguments.size()]), argument.ToString()));
  }
  const Call& call = CurrentCall();
  std::string line = Format("mgpu: call {}: {}({})", call.number, call.function,
                            Join(arguments, ", "));
  if (result) line += " = " + result->ToString();
  if (const std::string place = DescribePlace(call); !place.empty())
    line += " at " + Printable(place);
  PrintToStderr(line + '\n');
}

void Entry::Report(const Error& error) {
  Runtime::Get().reporter().Report(FindingOf(error));
}

bool IsReadableText(const char* text) {
  return ProbedMemory(text).Text(UINT32_MAX).has_value();
}

}  // namespace mgpu
