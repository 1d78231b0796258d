// Any bytes can be inspected, unpacked and loaded without a read past them.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/image/fatbin.h"
#include "runtime/image/image.h"
#include "sim/ptx/parse/loader.h"
#include "support/guarded_bytes.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using mgpu::fuzz::Require;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // Without the guard page, so that the sanitizer sees a read past the end.
  if (const auto entries = mgpu::ListFatbinEntries(input)) {
    for (const mgpu::FatbinEntry& entry : *entries) {
      const auto contents = Extract(entry);
      Require(!contents || contents->size() <= entry.decompressed_bytes,
              "an entry is no larger than it claims");
    }
  }
  // A wrapper holds an address, which would lead out of the input.
  if (input.starts_with("\xB1\x43\x62\x46") || input.starts_with("FPIH")) {
    return 0;
  }
  const mgpu::GuardedBytes guarded(input);
  const auto image = mgpu::InspectImage(guarded.data(), size);
  Require(!image || image->bytes.size() <= size,
          "an image is within the input");
  Require(mgpu::sim::ptx::LoadModule(guarded.data(), size).has_value() <=
              image.has_value(),
          "only an image loads");
  return 0;
}
