// Dense linear algebra.

KERNEL(axpy, float, float) {
  const int i = get_global_id(0);
  if (i < size) out[i] = fma(3.0f, a[i], b[i]);
}

KERNEL(axpy_vectors, float4, float4) {
  for (int i = get_global_id(0); i < size / 4; i += get_global_size(0)) out[i] = 3.0f * a[i] + b[i];
}

// A thread for each row, so neighbouring threads read far apart.
KERNEL(matrix_vector, float, float) {
  const int row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < 512; ++k) sum = fma(a[row * 512 + k], b[k], sum);
  out[row] = sum;
}

KERNEL(tiled_product, float, float) {
  local float left[16][16], right[16][16];
  const int n = size, x = get_local_id(0), y = get_local_id(1);
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    block_barrier();
    for (int k = 0; k < 16; ++k) sum = fma(left[y][k], right[k][x], sum);
    block_barrier();
  }
  out[row * n + column] = sum;
}

// Each thread keeps four elements of a row in registers.
KERNEL(double_product, float, float) {
  const int n = size, column = get_global_id(0), row = get_global_id(1);
  double sums[4] = {0};
  for (int k = 0; k < n; ++k) {
    const double left = a[row * n + k];
    for (int i = 0; i < 4; ++i) sums[i] = fma(left, (double)b[k * n + column + i * n / 4], sums[i]);
  }
  for (int i = 0; i < 4; ++i) out[row * n + column + i * n / 4] = sums[i];
}

KERNEL(tiled_transpose, float, float) {
  local float tile[16][17];
  const int n = size, x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[y][x] = a[(top + y) * n + left + x];
  block_barrier();
  out[(left + y) * n + top + x] = tile[x][y];
}
