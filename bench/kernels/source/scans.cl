// Reductions and scans.

KERNEL(block_sums, float, float) {
  local float sums[256];
  const int x = get_local_id(0);
  sums[x] = a[get_global_id(0)];
  for (int width = get_local_size(0) / 2; width > 0; width /= 2) {
    block_barrier();
    if (x < width) sums[x] += sums[x + width];
  }
  if (x == 0) out[get_group_id(0)] = sums[0];
}

KERNEL(dot_product, float, float) {
  local float scratch[256];
  float sum = 0;
  for (int i = get_global_id(0); i < size; i += get_global_size(0)) sum = fma(a[i], b[i], sum);
  sum = block_sum(sum, scratch);
  if (get_local_id(0) == 0) out[get_group_id(0)] = sum;
}

KERNEL(volatile_sums, uint, uint) {
  volatile local uint sums[256];
  const int x = get_local_id(0);
  sums[x] = a[get_global_id(0)];
  for (int width = 16; width > 0; width /= 2) {
    warp_barrier();
    if (x % 32 < width) sums[x] += sums[x + width];
  }
  if (x % 32 == 0) out[get_global_id(0) / 32] = sums[x];
}

KERNEL(hillis_steele_scan, uint, uint) {
  local uint sums[256];
  out[get_global_id(0)] = block_scan(a[get_global_id(0)], sums);
}

// Up a tree and down again, over 512 words.
KERNEL(blelloch_scan, uint, uint) {
  local uint sums[512];
  const int x = get_local_id(0), first = get_group_id(0) * 512;
  sums[x] = a[first + x];
  sums[x + 256] = a[first + x + 256];
  for (int stride = 1; stride < 512; stride *= 2) {
    block_barrier();
    const int i = (x + 1) * 2 * stride - 1;
    if (i < 512) sums[i] = i == 511 && stride == 256 ? 0 : sums[i] + sums[i - stride];
  }
  for (int stride = 256; stride > 0; stride /= 2) {
    block_barrier();
    const int i = (x + 1) * 2 * stride - 1;
    if (i < 512) {
      const uint left = sums[i - stride];
      sums[i - stride] = sums[i];
      sums[i] += left;
    }
  }
  block_barrier();
  out[first + x] = sums[x];
  out[first + x + 256] = sums[x + 256];
}

// Each block packs its odd words.
KERNEL(compact, uint, uint) {
  local uint sums[256];
  const uint value = a[get_global_id(0)], place = block_scan(value & 1, sums);
  if (value & 1) out[get_group_id(0) * 256 + place - 1] = value;
}
