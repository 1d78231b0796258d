#include "sim/kernel/launch_arguments.h"

#include <cstdint>
#include <cstring>
#include <optional>

#include "support/format.h"
#include "support/probe.h"

namespace mgpu::sim {
namespace {

// Reads the caller's memory, with one probe for each run of reads in a page.
class CallerMemory {
 public:
  [[nodiscard]] bool Read(const void* from, void* to, size_t bytes) {
    if (bytes == 0) return true;
    const auto first = reinterpret_cast<uintptr_t>(from);
    if (first / kProbeBytes != page_ ||
        (first + bytes - 1) / kProbeBytes != page_) {
      if (ReadableBytes(from, bytes) < bytes) return false;
      page_ = first / kProbeBytes;
    }
    std::memcpy(to, from, bytes);
    return true;
  }

  // Nothing if the element cannot be read.
  std::optional<const void*> PointerAt(const void* list, size_t index) {
    const uintptr_t at =
        reinterpret_cast<uintptr_t>(list) + index * sizeof(void*);
    const void* pointer = nullptr;
    if (!Read(reinterpret_cast<const void*>(at), static_cast<void*>(&pointer),
              sizeof(pointer))) {
      return std::nullopt;
    }
    return pointer;
  }

 private:
  std::optional<uintptr_t> page_;
};

// `extra` is a list of keys and values that gives all arguments as one buffer.
Status CopyFromExtra(std::string_view kernel, const void* extra,
                     std::span<std::byte> to) {
  enum : uintptr_t { kBuffer = 1, kSize };
  CallerMemory memory;
  const void* buffer = nullptr;
  const void* size_address = nullptr;
  for (size_t i = 0;; i += 2) {
    const std::optional key = memory.PointerAt(extra, i);
    if (key == nullptr) break;
    const std::optional value = memory.PointerAt(extra, i + 1);
    if (!key || !value) {
      return Fail(Kind::kInvalidArgument,
                  "`extra` at {} cannot be read up to a null key", extra);
    }
    const auto number = reinterpret_cast<uintptr_t>(*key);
    if (number != kBuffer && number != kSize) {
      return Fail(Kind::kInvalidArgument, "`extra` has the unknown key {:#x}",
                  number);
    }
    (number == kBuffer ? buffer : size_address) = *value;
  }
  size_t size = 0;
  if (!memory.Read(size_address, &size, sizeof(size)) || size < to.size() ||
      !memory.Read(buffer, to.data(), to.size())) {
    return Fail(Kind::kInvalidArgument,
                "`extra` does not give the {} bytes of kernel {}'s arguments",
                to.size(), QuotedSymbol(kernel));
  }
  return {};
}

}  // namespace

Status CopyArguments(std::string_view kernel, const LaunchConfig& config,
                     std::span<const ArgumentPlace> places,
                     std::span<std::byte> to) {
  if (to.empty()) return {};
  if (config.extra != nullptr) {
    if (config.params != nullptr) {
      return Fail(Kind::kInvalidArgument,
                  "a launch takes `params` or `extra`, not both");
    }
    return CopyFromExtra(kernel, static_cast<const void*>(config.extra), to);
  }
  // A caller that passes too few arguments leaves anything in their place.
  CallerMemory memory;
  for (size_t i = 0; i < places.size(); ++i) {
    const void* argument =
        memory.PointerAt(static_cast<const void*>(config.params), i)
            .value_or(nullptr);
    if (argument == nullptr ||
        !memory.Read(argument, to.data() + places[i].offset, places[i].size)) {
      return Fail(Kind::kInvalidArgument,
                  "kernel {} takes {} arguments, and argument {} is {}",
                  QuotedSymbol(kernel), places.size(), i,
                  argument == nullptr
                      ? "null"
                      : Format("at {}, which cannot be read", argument))
          .WithAdvice(argument == nullptr ? ""
                                          : "Each of `params` is the address "
                                            "of an argument, not its value.");
    }
  }
  return {};
}

}  // namespace mgpu::sim
