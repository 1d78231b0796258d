#ifndef MGPU_RUNTIME_IMAGE_PORTABLE_NAME_H_
#define MGPU_RUNTIME_IMAGE_PORTABLE_NAME_H_

#include <string>
#include <string_view>

namespace mgpu {

// `name` with `_XX` for each byte that LLVM cannot write in a PTX symbol.
std::string PortableName(std::string_view name);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_IMAGE_PORTABLE_NAME_H_
