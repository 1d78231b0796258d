// Whose GPUs a module is for.

#ifndef MGPU_RUNTIME_DRIVER_VENDOR_H_
#define MGPU_RUNTIME_DRIVER_VENDOR_H_

#include <optional>
#include <string_view>

#include "runtime/image/image.h"

namespace mgpu::driver {

enum class Vendor { kNvidia, kAmd };

constexpr std::string_view NameOf(Vendor vendor) {
  return vendor == Vendor::kNvidia ? "NVIDIA" : "AMD";
}

constexpr std::optional<Vendor> VendorOf(ImageFormat format) {
  switch (format) {
    case ImageFormat::kPtx:
    case ImageFormat::kFatbin:
    case ImageFormat::kCubin:
      return Vendor::kNvidia;
    case ImageFormat::kAmdCodeObject:
    case ImageFormat::kOffloadBundle:
      return Vendor::kAmd;
    default:
      return std::nullopt;
  }
}

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_VENDOR_H_
