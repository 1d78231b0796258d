// CUB's block and warp primitives.

#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "common.cuh"

constexpr int kThreads = 128;
constexpr int kItems = 4;
constexpr int kTile = kThreads * kItems;

template <typename Primitive>
__device__ Primitive WithStorage() {
  __shared__ typename Primitive::TempStorage storage;
  return Primitive(storage);
}

template <typename T>
__device__ void Load(const u32* in, T (&items)[kItems]) {
  WithStorage<cub::BlockLoad<T, kThreads, kItems, cub::BLOCK_LOAD_TRANSPOSE>>()
      .Load(reinterpret_cast<const T*>(in) + blockIdx.x * kTile, items);
}

__device__ void Store(u32* out, u32 (&items)[kItems]) {
  cub::StoreDirectBlockedVectorized(threadIdx.x, out + blockIdx.x * kTile,
                                    items);
}

template <cub::BlockReduceAlgorithm kAlgorithm>
using Reduce = cub::BlockReduce<u32, kThreads, kAlgorithm>;

KERNEL block_reduce(const u32* in, u32* out) {
  u32 items[kItems];
  Load(in, items);
  Hash hash;
  hash << WithStorage<Reduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>>().Sum(items);
  hash << WithStorage<Reduce<cub::BLOCK_REDUCE_RAKING>>().Sum(items[0], 77);
  hash << WithStorage<Reduce<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>()
              .Reduce(items[1], [](u32 a, u32 b) { return max(a, b); });
  const double sum = WithStorage<cub::BlockReduce<double, kThreads>>().Sum(
      1.0 / (items[2] | 1));
  if (threadIdx.x == 0) out[blockIdx.x] = hash << __double_as_longlong(sum);
}

KERNEL block_scan(const u32* in, u32* out) {
  u32 items[kItems], total;
  Load(in, items);
  WithStorage<cub::BlockScan<u32, kThreads>>().ExclusiveSum(items, items,
                                                            total);
  Store(out, items);
  u64 wide = u64{items[1]} * total;
  WithStorage<cub::BlockScan<u64, kThreads, cub::BLOCK_SCAN_WARP_SCANS>>()
      .InclusiveSum(wide, wide);
  out[4096 + Id()] = Hash() << wide;
}

KERNEL radix_sort(const u32* in, u32* out) {
  short keys[kItems];
  Load(in, keys);
  u32 values[kItems];
  for (int i = 0; i < kItems; ++i) values[i] = threadIdx.x * kItems + i;
  WithStorage<cub::BlockRadixSort<short, kThreads, kItems, u32>>()
      .SortDescending(keys, values);
  Store(out, values);
}

KERNEL merge_sort(const u32* in, u32* out) {
  u32 keys[kItems];
  Load(in, keys);
  WithStorage<cub::BlockMergeSort<u32, kThreads, kItems>>().StableSort(
      keys, [](u32 a, u32 b) { return a % 100 < b % 100; });
  Store(out, keys);
}

KERNEL histogram(const u32* in, u32* out) {
  __shared__ u32 counts[256];
  u8 samples[kItems];
  Load(in, samples);
  WithStorage<
      cub::BlockHistogram<u8, kThreads, kItems, 256, cub::BLOCK_HISTO_ATOMIC>>()
      .Histogram(samples, counts);
  __syncthreads();
  out[Id()] = counts[threadIdx.x] << 16 | counts[kThreads + threadIdx.x];
}

KERNEL exchange_and_flag(const u32* in, u32* out) {
  u32 items[kItems], heads[kItems];
  WithStorage<
      cub::BlockLoad<u32, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>>()
      .Load(in + blockIdx.x * kTile, items, 500, 7);
  WithStorage<cub::BlockExchange<u32, kThreads, kItems>>().BlockedToStriped(
      items, items);
  WithStorage<cub::BlockDiscontinuity<u32, kThreads>>().FlagHeads(
      heads, items, [](u32 a, u32 b) { return a % 3 != b % 3; });
  WithStorage<
      cub::BlockStore<u32, kThreads, kItems, cub::BLOCK_STORE_WARP_TRANSPOSE>>()
      .Store(out + 4096 + blockIdx.x * kTile, heads);
  Store(out, items);
}

// A logical warp of 7 threads goes through shared memory, the others shuffle.
KERNEL warp_collectives(const u32* in, u32* out) {
  __shared__ cub::WarpScan<u32, 8>::TempStorage eights[16];
  __shared__ cub::WarpScan<u32, 7>::TempStorage sevens[4];
  __shared__ cub::WarpReduce<u32>::TempStorage wholes[4];
  const u32 word = in[Id()], warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const bool head = lane == 0 || word % 5 == 0;
  u32 eight, seven = 0;
  cub::WarpScan<u32, 8>(eights[threadIdx.x / 8]).ExclusiveSum(word, eight);
  if (lane < 7) cub::WarpScan<u32, 7>(sevens[warp]).InclusiveSum(word, seven);
  const u32 segment =
      cub::WarpReduce<u32>(wholes[warp]).HeadSegmentedSum(word, head);
  out[Id()] = Hash() << eight << seven << (head ? segment : 0);
}
