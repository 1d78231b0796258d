#include "sim/api/handles.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "support/format.h"

namespace mgpu::sim {
namespace {

// Handles look like aligned user-space pointers, in case a caller packs them.
constexpr uint64_t kFirstHandle = 0x3000'0000'0000;
constexpr uint64_t kBytesPerKind = 0x0400'0000'0000;
constexpr uint64_t kAlignment = 16;
constexpr size_t kTombstones = 4096;

constexpr std::array<std::string_view, 4> kNouns = {"stream", "event", "module",
                                                    "function"};
constexpr std::array<std::string_view, 4> kWithArticle = {
    "a stream", "an event", "a module", "a function"};

size_t KindIndexOf(uint64_t handle) {
  return (handle - kFirstHandle) / kBytesPerKind;
}

uint64_t NumberOf(uint64_t handle) {
  return handle % kBytesPerKind / kAlignment;
}

std::string NameOf(uint64_t handle) {
  return Format("{} #{}", kNouns[KindIndexOf(handle)], NumberOf(handle));
}

std::string_view KnownCause(HandleKind wanted, HandleKind given) {
  if (wanted == HandleKind::kEvent && given == HandleKind::kStream) {
    return "This matches a known MLIR miscompile (llvm-project issue 170833): "
           "a token that crosses scf.for, a function argument or async.yield "
           "is a stream, but is lowered as an event. Wait for the token before "
           "it crosses.";
  }
  if (wanted != given || wanted == HandleKind::kModule) return "";
  if (wanted == HandleKind::kFunction) {
    return "A function lasts only until its module is unloaded.";
  }
  return wanted == HandleKind::kEvent
             ? "In code from MLIR this matches a known miscompile: an event "
               "token with two uses is destroyed at the first. Give each use a "
               "token of its own."
             : "In code from MLIR this matches a known miscompile: gpu.wait "
               "destroys the stream of each token that it is given, even if "
               "two share one. Wait once, for the stream's last token.";
}

}  // namespace

void* Handles::Add(HandleKind kind, std::shared_ptr<void> object) {
  const auto index = static_cast<size_t>(kind);
  const uint64_t handle =
      kFirstHandle + index * kBytesPerKind + ++made_[index] * kAlignment;
  live_.emplace(handle, Entry{CurrentCall(), std::move(object)});
  return reinterpret_cast<void*>(handle);
}

Result<void*> Handles::FunctionOf(const void* module, std::string_view name) {
  MGPU_ASSIGN_OR_RETURN(const Module* loaded, Find<Module>(module));
  auto& functions = functions_[module];
  const auto known = functions.find(name);
  if (known != functions.end()) return known->second;
  MGPU_ASSIGN_OR_RETURN(auto function, loaded->Find(name));
  return functions[std::string(name)] = Add(std::move(function));
}

void Handles::Remove(const void* handle) {
  if (const auto functions = functions_.extract(handle)) {
    for (const auto& [name, function] : functions.mapped()) Remove(function);
  }
  const auto entry = live_.find(reinterpret_cast<uintptr_t>(handle));
  if (tombstones_.size() == kTombstones) tombstones_.pop_front();
  tombstones_.push_back({entry->first, entry->second.made_by, CurrentCall()});
  live_.erase(entry);
}

void* Handles::Find(HandleKind kind, const void* handle) const {
  const auto value = reinterpret_cast<uintptr_t>(handle);
  if (KindIndexOf(value) != static_cast<size_t>(kind)) return nullptr;
  const auto entry = live_.find(value);
  return entry == live_.end() ? nullptr : entry->second.object.get();
}

Failure Handles::Explain(HandleKind kind, const void* handle) const {
  const auto value = reinterpret_cast<uintptr_t>(handle);
  const std::string_view wanted = kWithArticle[static_cast<size_t>(kind)];
  const size_t given = KindIndexOf(value);
  if (handle == nullptr) {
    return Fail(Kind::kInvalidHandle, "null was given as {}", wanted);
  }
  if (given >= made_.size() || value % kAlignment != 0 ||
      NumberOf(value) - 1 >= made_[given]) {
    return Fail(Kind::kInvalidHandle,
                "{:#x} was given as {}, but is no handle that mgpu made", value,
                wanted);
  }
  Finding finding =
      (given == static_cast<size_t>(kind)
           ? Fail(Kind::kInvalidHandle, "{} is used after it was destroyed",
                  NameOf(value))
           : Fail(Kind::kInvalidHandle, "{} was given as {}", NameOf(value),
                  wanted))
          .value()
          .ToFinding();
  const auto tombstone =
      std::ranges::find(tombstones_, value, &Tombstone::handle);
  if (tombstone != tombstones_.end()) {
    finding.notes = {{"made", tombstone->made_by},
                     {"destroyed", tombstone->destroyed_by}};
  } else if (const auto entry = live_.find(value); entry != live_.end()) {
    finding.notes = {{"made", entry->second.made_by}};
  }
  finding.advice = KnownCause(kind, static_cast<HandleKind>(given));
  return Failure(std::move(finding));
}

std::vector<Handles::Live> Handles::List() const {
  std::vector<Live> list;
  list.reserve(live_.size());
  for (const auto& [handle, entry] : std::map(live_.begin(), live_.end())) {
    list.push_back({static_cast<HandleKind>(KindIndexOf(handle)),
                    NameOf(handle), entry.made_by});
  }
  return list;
}

}  // namespace mgpu::sim
