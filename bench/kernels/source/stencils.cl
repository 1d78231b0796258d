// Stencils and image filters.

KERNEL(blur, float, float) {
  const int n = size, x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x == 0 || y == 0 || x >= n - 1 || y >= n - 1) return;
  out[i] = (a[i - n] + a[i - 1] + a[i + 1] + a[i + n]) * 0.25f + a[i];
}

// A seven-point stencil on planes of 128 by 128. Each thread walks through 16 of them.
KERNEL(heat, float, float) {
  const int plane = 128 * 128, planes = size / plane, id = get_global_id(0);
  const int x = id % 128, y = id / 128 % 128, first = id / plane * 16;
  if (x == 0 || y == 0 || x == 127 || y == 127) return;
  for (int z = max(first, 1); z < min(first + 16, planes - 1); ++z) {
    const int i = z * plane + y * 128 + x;
    const float around = a[i - 1] + a[i + 1] + a[i - 128] + a[i + 128] + a[i - plane] + a[i + plane];
    out[i] = 0.25f * a[i] + 0.125f * around;
  }
}

// Five by five, from a tile with a halo.
KERNEL(convolution, float, float) {
  local float tile[20][20];
  const int n = size, x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  for (int i = y * 16 + x; i < 400; i += 256) {
    const int row = min(max(top + i / 20 - 2, 0), n - 1), column = min(max(left + i % 20 - 2, 0), n - 1);
    tile[i / 20][i % 20] = a[row * n + column];
  }
  block_barrier();
  float sum = 0;
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) sum = fma(tile[y + i][x + j], b[i * 5 + j], sum);
  }
  out[(top + y) * n + left + x] = sum;
}

// Conway's, on a torus of bytes.
KERNEL(life, uchar, uchar) {
  const int n = size, x = get_global_id(0), y = get_global_id(1);
  int alive = 0;
  for (int i = -1; i <= 1; ++i) {
    for (int j = -1; j <= 1; ++j) alive += a[(y + i + n) % n * n + (x + j + n) % n] & 1;
  }
  out[y * n + x] = alive == 3 || (alive == 4 && a[y * n + x] & 1);
}
