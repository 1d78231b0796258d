// How each kernel of kernels/*.cu is launched.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "sim/ptx/parse/type.h"
#include "support/file.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

namespace diff = tools::diff;
using Role = diff::Argument::Role;

// As kernels/common.cuh says.
constexpr int kBufferWords = 8192;

struct Kernel {
  std::string_view file, name;
  uint32_t blocks = 2;
  uint32_t threads = 96;
  uint32_t cluster = 0;
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  int approximate_values = 0;
};

constexpr auto kKernels = std::to_array<Kernel>({
    {"language", "recursion"},
    {"language", "function_pointers"},
    {"language", "virtual_calls"},
    {"language", "structures"},
    {"language", "jump_table"},
    {"language", "module_data"},
    {"language", "generic_addresses"},
    {"language", "vector_accesses"},
    {"language", "narrow_and_wide_integers"},
    {"language", "local_arrays"},
    {"language", "tangled_control"},
    {.file = "language", .name = "dynamic_shared", .shared_bytes = 60000},
    {"language", "device_heap"},
    {"synchronization", "named_barriers", 2, 128},
    {"synchronization", "barrier_reductions"},
    {"synchronization", "exit_before_barrier", 3, 200},
    {"synchronization", "lock_in_warp", 3, 64},
    {"synchronization", "ticket_lock", 2, 40},
    {"synchronization", "last_block_sums", 12, 64},
    {"synchronization", "chained_scan", 8, 64},
    {"synchronization", "warp_primitives"},
    {"synchronization", "warp_synchronous_sum"},
    {"synchronization", "atomics", 4, 100},
    {"synchronization", "hash_table", 4, 100},
    {"math", "exact_float", 1, 128},
    {"math", "exact_double", 1, 128},
    {"math", "half_precision", 1, 128},
    {"math", "integer_intrinsics", 1, 128},
    {.file = "math",
     .name = "float_library",
     .blocks = 1,
     .threads = 6,
     .approximate_values = 6 * 48},
    {.file = "math",
     .name = "double_library",
     .blocks = 1,
     .threads = 6,
     .approximate_values = 6 * 32},
    {"block_primitives", "block_reduce", 2, 128},
    {"block_primitives", "block_scan", 2, 128},
    {"block_primitives", "radix_sort", 2, 128},
    {"block_primitives", "merge_sort", 2, 128},
    {"block_primitives", "histogram", 2, 128},
    {"block_primitives", "exchange_and_flag", 2, 128},
    {"block_primitives", "warp_collectives", 2, 128},
    {"groups", "tiles", 2, 128},
    {"groups", "partitions"},
    {.file = "groups", .name = "grid_sync", .blocks = 6, .cooperative = true},
    {"groups", "cluster_histogram", 8, 64, 4},
    {"groups", "cluster_ring", 6, 64, 3},
    {"pipelines", "wmma_product", 4, 128},
    {"pipelines", "wmma_elementwise", 1, 32},
    {"pipelines", "mma_multistage", 2, 64},
    {"pipelines", "staged_copies", 2, 64},
    {"pipelines", "split_barrier", 2, 64},
    {"pipelines", "bulk_producer_consumer", 2, 96},
    {"pipelines", "group_copy", 2, 64},
});

// The parameters are the input, the output, and for some kernels a structure.
diff::Case MakeCase(const Kernel& kernel, const std::string& image) {
  Inputs inputs(kernel.name);
  const Words input = inputs.Random(kBufferWords);
  const Words structure = inputs.Random(32);
  diff::Case launch = {
      .image = image,
      .jit = false,
      .kernel = std::string(kernel.name),
      .grid = {kernel.blocks, 1, 1},
      .block = {kernel.threads, 1, 1},
      .cluster = kernel.cluster,
      .cooperative = kernel.cooperative,
      .shared_bytes = kernel.shared_bytes,
      .arguments = {
          {.role = Role::kInput, .bytes = Bytes(input)},
          {.role = Role::kBuffer, .bytes = Bytes(Words(kBufferWords))}}};
  if (kernel.name == "structures")
    launch.arguments.push_back({.bytes = Bytes(structure)});
  if (kernel.approximate_values != 0) {
    diff::Argument& output = launch.arguments[1];
    output = {Role::kBuffer, sim::ptx::Type::kF32,
              Bytes(Words(kernel.approximate_values))};
    launch.tolerance = {.relative = 1e-6, .absolute = 1e-6};
    launch.compact_bytes = output.bytes.size();
  }
  return launch;
}

}  // namespace

diff::Suite CudaCases(const std::string& builds) {
  diff::Suite suite;
  for (const std::string_view build : {"nvcc", "lineinfo", "debug", "clang"}) {
    for (const Kernel& kernel : kKernels) {
      // Not every file has every build. The test compares the list of cases
      // with the recorded one, so a lost file is noticed.
      const auto image =
          ReadFile(Format("{}/{}.{}.fatbin", builds, kernel.file, build));
      if (!image) continue;
      suite.push_back({Format("cuda_{}/{}.{}", build, kernel.file, kernel.name),
                       [&kernel, image] { return MakeCase(kernel, *image); }});
    }
  }
  return suite;
}

}  // namespace mgpu::recorded
