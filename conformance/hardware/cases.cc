#include "conformance/hardware/cases.h"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mgpu::recorded {

void ForEachCase(const std::string& directory, std::string_view prefix,
                 const std::function<void(const Case&)>& visit) {
  // Making inputs takes time, so only groups that can match are made.
  const auto group = [&](std::string_view start, const auto& make) {
    if (!start.starts_with(prefix) && !prefix.starts_with(start)) return;
    for (const Case& test : make()) {
      if (test.name.starts_with(prefix)) visit(test);
    }
  };
  group("mma", MmaCases);
  group("wmma", WmmaCases);
  group("wgmma", WgmmaCases);
  group("matrix_move", MatrixMoveCases);
  group("async_copy", AsyncCopyCases);
  group("tensor_copy", TensorCopyCases);
  group("cuda", [&] { return CudaCases(directory); });
}

}  // namespace mgpu::recorded
