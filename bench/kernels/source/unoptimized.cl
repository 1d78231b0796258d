// For OpenCL, what unoptimized.mlir has.
#ifndef __NVPTX__
KERNEL(mlir_add, float, float) {
  const long i = get_global_id(1) * size + get_global_id(0), row = i / size, column = i % size;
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

KERNEL(mlir_stencil, float, float) {
  const long column = get_global_id(0), row = get_global_id(1);
  if (row + 2 >= size || column + 2 >= size) return;
  float sum = 0;
  for (long i = 0; i < 3; ++i) {
    for (long j = 0; j < 3; ++j) sum += a[(row + i) * size + column + j] * b[i * size + j];
  }
  out[row * size + column] = sum;
}

KERNEL(mlir_sigmoid, float, float) {
  const long i = get_global_id(1) * size + get_global_id(0);
  out[i] = 1 / (1 + exp(-a[i]));
}

KERNEL(mlir_row_sums, float, float) {
  const long row = get_global_id(1);
  for (long k = 0; k < size; ++k) out[row * size] += a[row * size + k];
}

KERNEL(mlir_single_threads, float, float) {
  const long i = get_group_id(1) * size + get_group_id(0);
  out[i] = a[i] * b[i];
}
#endif
