// The benchmark's kernels. OpenCL runs them as they are, and clang compiles them
// to PTX. Each is race-free, and exact on whole numbers.
#pragma OPENCL FP_CONTRACT OFF

#ifdef __NVPTX__
#define SPECIAL(name, axis) \
  ((axis) == 0 ? __nvvm_read_ptx_sreg_##name##_x() : __nvvm_read_ptx_sreg_##name##_y())
#define get_local_id(axis) SPECIAL(tid, axis)
#define get_local_size(axis) SPECIAL(ntid, axis)
#define get_group_id(axis) SPECIAL(ctaid, axis)
#define get_global_size(axis) (SPECIAL(nctaid, axis) * get_local_size(axis))
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define barrier(flags) __syncthreads()
#define atomic_add(address, value) __sync_fetch_and_add(address, value)
#define fma __builtin_fmaf
#endif

#define KERNEL(name, In, Out) \
  kernel void name(global const In* a, global const In* b, global Out* out, long size)

KERNEL(axpy, float, float) {
  const int i = get_global_id(0);
  if (i < size) out[i] = fma(3.0f, a[i], b[i]);
}

KERNEL(tiled_product, float, float) {
  local float left[16][16], right[16][16];
  const int n = size, x = get_local_id(0), y = get_local_id(1);
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum = fma(left[y][k], right[k][x], sum);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}

KERNEL(block_sums, float, float) {
  local float sums[256];
  const int x = get_local_id(0);
  sums[x] = a[get_global_id(0)];
  for (int width = get_local_size(0) / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < width) sums[x] += sums[x + width];
  }
  if (x == 0) out[get_group_id(0)] = sums[0];
}

KERNEL(blur, float, float) {
  const int n = size, x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1) return;
  out[i] = (a[i - n] + a[i - 1] + a[i + 1] + a[i + n]) * 0.25f + a[i];
}

KERNEL(escape_time, float, int) {
  const int x = get_global_id(0), y = get_global_id(1);
  const float step = 3.0f / (int)size;
  float re = fma((float)x, step, -1.5f), im = fma((float)y, step, -1.5f);
  int turns = 0;
  for (; turns < 128 && fma(re, re, im * im) < 4.0f; ++turns) {
    const float next = fma(re, re, fma(-im, im, -0.75f));
    im = fma(re + re, im, 0.125f);
    re = next;
  }
  out[y * size + x] = turns;
}

KERNEL(count_bytes, uint, uint) {
  local uint counts[256];
  const int x = get_local_id(0);
  counts[x] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < size; i += get_global_size(0)) {
    atomic_add(&counts[a[i] >> 16 & 255], 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[x], counts[x]);
}

KERNEL(gather, float, float) {
  const uint i = get_global_id(0);
  if (i < size) out[i] = a[(i * 2654435761u >> 12) % (uint)size];
}

// For OpenCL, what kernels.mlir has.
#ifndef __NVPTX__
KERNEL(mlir_add, float, float) {
  const long i = get_global_id(0), row = i / size, column = i % size;
  if (row < size) out[row * size + column] = a[row * size + column] + b[row * size + column];
}

KERNEL(mlir_product, float, float) {
  const long column = get_global_id(0), row = get_global_id(1);
  if (row >= size || column >= size) return;
  float sum = 0;
  for (long k = 0; k < size; ++k) sum += a[row * size + k] * b[k * size + column];
  out[row * size + column] = sum;
}

KERNEL(mlir_transpose, float, float) {
  const long column = get_global_id(0), row = get_global_id(1);
  if (row < size && column < size) out[row * size + column] = a[column * size + row];
}
#endif

kernel void empty() {}
