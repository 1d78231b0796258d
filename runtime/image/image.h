// What a module image is and where it ends, given only a pointer to it.

#ifndef MGPU_RUNTIME_IMAGE_IMAGE_H_
#define MGPU_RUNTIME_IMAGE_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/result.h"

namespace mgpu {

// The largest image of any format, and the largest PTX text.
inline constexpr uint64_t kMaxImageBytes = uint64_t{2} << 30;
inline constexpr uint64_t kMaxPtxBytes = uint64_t{256} << 20;

enum class ImageFormat : uint8_t {
  kPtx,  // Any NUL-terminated text.
  kFatbin,
  kCubin,
  kBitcode,
  kAmdCodeObject,
  kOffloadBundle,  // Clang's, plain or compressed.
};

// For messages: "PTX text", "a fatbin", "an AMD code object", ...
std::string_view Describe(ImageFormat format);

struct Image {
  ImageFormat format = ImageFormat::kPtx;
  // All of it, readable, in the caller's memory. For PTX the NUL follows. For
  // bitcode, which no backend loads, just the magic number.
  std::string_view bytes;
};

// Finds the format and extent of the image at `data` from its own headers. A
// `__cudaRegisterFatBinary` wrapper is followed to its image.
//
// Never faults, whatever `data` is: each page is probed before it is read.
// Callers older than LLVM 18 pass garbage as the size, so `size_hint` only
// words messages. Fails with kInvalidArgument if the image is null, unreadable,
// truncated, of no known format or past a limit, and with kUnsupported if it is
// of a format that no backend loads, such as SPIR-V. Thread-safe.
Result<Image> InspectImage(const void* data, size_t size_hint = 0);

// An image that was cut short may be followed by readable memory, and then only
// shows as a damaged one. Given the `error` that its contents caused, returns
// one that calls the image truncated if `size_hint` suggests so, else `error`.
Error BlameTruncation(const Image& image, size_t size_hint, Error error);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_IMAGE_IMAGE_H_
