// Sorting and searching.

// Each block sorts 512 words.
KERNEL(bitonic_sort, uint, uint) {
  local uint keys[512];
  const int x = get_local_id(0), first = get_group_id(0) * 512;
  keys[x] = a[first + x];
  keys[x + 256] = a[first + x + 256];
  for (int width = 2; width <= 512; width *= 2) {
    for (int stride = width / 2; stride > 0; stride /= 2) {
      block_barrier();
      const int i = 2 * x - (x & (stride - 1));
      const uint low = keys[i], high = keys[i + stride];
      if ((low > high) == ((i & width) == 0)) {
        keys[i] = high;
        keys[i + stride] = low;
      }
    }
  }
  block_barrier();
  out[first + x] = keys[x];
  out[first + x + 256] = keys[x + 256];
}

// Each block sorts its words by their lowest four bits, one bit at a time.
KERNEL(radix_sort, uint, uint) {
  local uint sums[256], keys[256];
  const int x = get_local_id(0);
  uint key = a[get_global_id(0)];
  for (int bit = 0; bit < 4; ++bit) {
    const uint is_set = key >> bit & 1, ones = block_scan(is_set, sums);
    keys[is_set ? 255 - sums[255] + ones : x - ones] = key;
    block_barrier();
    key = keys[x];
  }
  out[get_global_id(0)] = key;
}

// Each thread sorts 16 words in an array of its own.
KERNEL(insertion_sort, uint, uint) {
  const int id = get_global_id(0), threads = get_global_size(0);
  uint keys[16];
  for (int i = 0; i < 16; ++i) {
    const uint key = a[i * threads + id];
    int place = i;
    for (; place > 0 && keys[place - 1] > key; --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
  for (int i = 0; i < 16; ++i) out[i * threads + id] = keys[i];
}

KERNEL(binary_search, uint, uint) {
  const uint key = b[get_global_id(0)];
  int low = 0;
  for (int high = size; low < high;) {
    const int middle = (low + high) / 2;
    if (a[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[get_global_id(0)] = low;
}
