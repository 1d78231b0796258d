// Cooperative groups, from tiles to clusters and the whole grid.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

KERNEL tiles(const u32* in, u32* out) {
  const cg::thread_block block = cg::this_thread_block();
  const auto two_warps = cg::tiled_partition<64>(block);
  const auto warp = cg::tiled_partition<32>(block);
  const auto quad = cg::tiled_partition<4>(warp);
  const u32 word = in[Id()];
  Hash hash;
  hash << cg::reduce(warp, word, cg::greater<u32>());
  hash << cg::reduce(quad, u64{word}, cg::plus<u64>());
  hash << cg::exclusive_scan(warp, word);
  hash << quad.shfl_xor(word, 1) << quad.meta_group_rank();
  hash << cg::reduce(two_warps, word, cg::bit_xor<u32>());
  hash << two_warps.shfl(word, 41);
  out[Id()] = hash;
}

KERNEL partitions(const u32* in, u32* out) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const u32 word = in[Id()];
  const cg::coalesced_group alike = cg::labeled_partition(warp, word % 3);
  const cg::coalesced_group side = cg::binary_partition(warp, word >> 31);
  Hash hash;
  hash << alike.size() << alike.thread_rank() << alike.shfl(word, 0);
  hash << cg::inclusive_scan(side, word);
  hash << cg::reduce(side, word, cg::plus<u32>());
  out[1 + Id()] = hash;
  // Who is coalesced may vary, but not the total.
  if (word % 4 != 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    cg::invoke_one(active, [&] { atomicAdd(out, active.size()); });
  }
}

KERNEL grid_sync(const u32* in, u32* out) {
  const cg::grid_group grid = cg::this_grid();
  const u32 size = grid.size(), rank = grid.thread_rank();
  u32 *from = out, *to = out + size;
  from[rank] = in[rank];
  for (u32 step = 1; step < 5; ++step) {
    grid.sync();
    to[rank] = from[rank] * 3 + from[(rank + 101 * step) % size];
    u32* const old = from;
    from = to;
    to = old;
  }
}

// The bins are spread over the shared memory of the cluster's blocks.
KERNEL cluster_histogram(const u32* in, u32* out) {
  __shared__ u32 bins[64];
  const cg::cluster_group cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  cluster.sync();
  for (u32 i = Id(); i < 4096; i += gridDim.x * blockDim.x) {
    const u32 bin = in[i] % (64 * cluster.num_blocks());
    atomicAdd(cluster.map_shared_rank(bins, bin / 64) + bin % 64, 1);
  }
  cluster.sync();
  out[Id()] = bins[threadIdx.x];
}

KERNEL cluster_ring(const u32* in, u32* out) {
  __shared__ uint2 mail[64];
  const cg::cluster_group cluster = cg::this_cluster();
  const u32 next = (cluster.block_rank() + 1) % cluster.num_blocks();
  uint2* const remote = cluster.map_shared_rank(mail, next);
  Hash hash;
  hash << cluster.query_shared_rank(remote) << cluster.thread_rank()
       << cg::this_grid().cluster_rank();
  cluster.sync();
  for (int round = 0; round < 3; ++round) {
    remote[63 - threadIdx.x] = {in[Id() + round], hash};
    cluster.barrier_arrive();
    hash << round;
    cluster.barrier_wait();
    hash << mail[threadIdx.x].x << remote[threadIdx.x].y;
    cluster.sync();
  }
  out[Id()] = hash;
}
