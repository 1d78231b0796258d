// NVIDIA's container of PTX and cubins.

#ifndef MGPU_RUNTIME_IMAGE_FATBIN_H_
#define MGPU_RUNTIME_IMAGE_FATBIN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result.h"

namespace mgpu {

// The most that one entry may decompress to.
inline constexpr uint64_t kMaxDecompressedBytes = uint64_t{256} << 20;

struct FatbinEntry {
  enum class Content : uint8_t { kPtx, kCubin, kOther };
  enum class Compression : uint8_t { kNone, kZstd, kLz4 };

  Content content = Content::kOther;
  Compression compression = Compression::kNone;
  uint32_t sm = 0;
  bool architecture_specific = false;  // Such as sm_90a.
  std::string_view stored;             // Points into the fatbin.
  uint64_t decompressed_bytes = 0;     // As the header claims.
};

// Lists the entries of `fatbin`, which is the whole of an Image. Fails with
// kInvalidArgument if it is truncated or damaged.
Result<std::vector<FatbinEntry>> ListFatbinEntries(std::string_view fatbin);

// Returns the entry's contents, decompressed; PTX without its trailing NULs.
// Fails with kInvalidArgument if they are damaged or past the limit.
Result<std::string> Extract(const FatbinEntry& entry);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_IMAGE_FATBIN_H_
