// Histograms, and other atomic updates.

KERNEL(count_bytes, uint, uint) {
  local uint counts[256];
  const int x = get_local_id(0);
  counts[x] = 0;
  block_barrier();
  for (int i = get_global_id(0); i < size; i += get_global_size(0)) {
    atomic_add(&counts[a[i] >> 16 & 255], 1);
  }
  block_barrier();
  atomic_add(&out[x], counts[x]);
}

KERNEL(global_histogram, uint, uint) { atomic_add(&out[a[get_global_id(0)] % 4096], 1); }

// Each thread counts in an array of its own.
KERNEL(private_histogram, uint, uint) {
  uint counts[16] = {0};
  for (int i = get_global_id(0); i < size; i += get_global_size(0)) ++counts[a[i] % 16];
  for (int bin = 0; bin < 16; ++bin) out[bin * get_global_size(0) + get_global_id(0)] = counts[bin];
}

// Adds floats with a loop of compare-and-swap.
KERNEL(scatter_add, uint, uint) {
  const int i = get_global_id(0);
  global uint* const sum = &out[a[i] % (uint)size];
  const float value = b[i] % 16;
  uint seen = *sum, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(sum, expected, as_uint(as_float(expected) + value));
  } while (seen != expected);
}
