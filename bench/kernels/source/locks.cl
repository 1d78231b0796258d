// Blocks that wait for each other. `out` starts as zeros.

KERNEL(spin_lock, uint, uint) {
  if (get_local_id(0) != 0) return;
  while (atomic_cmpxchg(&out[0], 0, 1) != 0) {
  }
  device_fence();
  out[1] += a[get_group_id(0)];
  device_fence();
  atomic_xchg(&out[0], 0);
}

// The whole block works while its first thread holds the lock.
KERNEL(ticket_lock, uint, uint) {
  volatile global uint* const serving = &out[1];
  const int x = get_local_id(0);
  if (x == 0) {
    const uint ticket = atomic_add(&out[0], 1);
    while (*serving != ticket) {
    }
    device_fence();
  }
  block_barrier();
  out[32 + x] += a[get_global_id(0)];
  block_barrier();
  if (x == 0) {
    device_fence();
    atomic_add(&out[1], 1);
  }
}

// One pass, in which each block waits for the total of those before it. The first tile of `out`
// holds the next ticket, the number of finished tiles and their total.
KERNEL(chained_scan, uint, uint) {
  local uint sums[256], tile, before;
  const int x = get_local_id(0);
  if (x == 0) tile = atomic_add(&out[0], 1);
  block_barrier();
  const uint i = tile * 256 + x, sum = block_scan(a[i], sums);
  if (x == 255) {
    while (atomic_add(&out[1], 0) != tile) {
    }
    device_fence();
    before = out[2];
    out[2] = before + sum;
    device_fence();
    atomic_xchg(&out[1], tile + 1);
  }
  block_barrier();
  if (i >= 256) out[i] = before + sum;
}

// The block that finishes last adds up the sums of all.
KERNEL(last_block_sum, uint, uint) {
  local uint sums[256], is_last;
  const uint x = get_local_id(0), blocks = get_num_groups(0);
  uint sum = 0;
  for (int i = get_global_id(0); i < size; i += get_global_size(0)) sum += a[i];
  sum = block_scan(sum, sums);
  if (x == 255) {
    out[2 + get_group_id(0)] = sum;
    device_fence();
    is_last = atomic_add(&out[0], 1) == blocks - 1;
    device_fence();
  }
  block_barrier();
  if (is_last) {
    for (uint i = x; i < blocks; i += 256) atomic_add(&out[1], out[2 + i]);
  }
}
