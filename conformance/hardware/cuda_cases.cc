// How each kernel of kernels/*.cu is launched.

#include <array>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/inputs.h"
#include "support/format.h"

namespace mgpu::recorded {
namespace {

// As kernels/common.cuh says.
constexpr int kBufferWords = 8192;

struct Kernel {
  std::string_view file, name;
  int blocks = 2;
  int threads = 96;
  int cluster = 0;
  int shared_bytes = 0;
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

}  // namespace

std::vector<Case> CudaCases(const std::string& directory) {
  std::vector<Case> cases;
  for (const std::string_view build : {"nvcc", "lineinfo", "debug", "clang"}) {
    for (const Kernel& kernel : kKernels) {
      // Not every file has every build. The test compares the list of cases
      // with the recorded one, so a lost file is noticed.
      std::ifstream file(
          Format("{}/{}.{}.fatbin", directory, kernel.file, build),
          std::ios::binary);
      if (!file) continue;
      Case& test = cases.emplace_back();
      test.name = Format("cuda_{}/{}.{}", build, kernel.file, kernel.name);
      test.image.assign(std::istreambuf_iterator<char>(file), {});
      test.kernel = kernel.name;
      test.blocks = kernel.blocks;
      test.threads = kernel.threads;
      test.cluster = kernel.cluster;
      test.shared_bytes = kernel.shared_bytes;
      test.cooperative = kernel.cooperative;
      // CUB's merge reads one key past the end of its last run.
      test.earns_warning = kernel.name == "merge_sort";
      Inputs inputs(kernel.name);
      test.input = inputs.Random(kBufferWords);
      test.structure = inputs.Random(32);
      test.output.resize(kBufferWords);
      if (kernel.approximate_values != 0) {
        test.output.resize(kernel.approximate_values);
        test.tolerance = 2e-6F;
      }
    }
  }
  return cases;
}

}  // namespace mgpu::recorded
