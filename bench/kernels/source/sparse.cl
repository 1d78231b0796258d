// Sparse matrices and graphs. For those in CSR form, `a` has the starts of size / 16 rows and
// one more, and then the columns.

KERNEL(gather, float, float) {
  const uint i = get_global_id(0);
  if (i < size) out[i] = a[(i * 2654435761u >> 12) % (uint)size];
}

// `size` is a power of 2.
KERNEL(scatter, float, float) {
  const uint i = get_global_id(0);
  out[i * 2654435761u & (size - 1)] = a[i];
}

KERNEL(csr_product, uint, float) {
  const int row = get_global_id(0), rows = size / 16;
  global const uint* const columns = a + rows + 1;
  global const float* const vector = (global const float*)b;
  global const float* const values = vector + rows;
  float sum = 0;
  for (uint i = a[row]; i < a[row + 1]; ++i) sum = fma(values[i], vector[columns[i]], sum);
  out[row] = sum;
}

// Eight entries in each row, stored by columns.
KERNEL(ell_product, uint, uint) {
  const uint row = get_global_id(0), rows = size / 8;
  uint sum = 0;
  for (uint i = row; i < size; i += rows) sum += b[i] * b[(row + a[i] % 1024) % rows];
  out[row] = sum;
}

// A step of label propagation: each vertex offers its label to its neighbours.
KERNEL(push_labels, uint, uint) {
  const uint vertex = get_global_id(0);
  global const uint* const neighbours = a + size / 16 + 1;
  for (uint i = a[vertex]; i < a[vertex + 1]; ++i) atomic_max(&out[neighbours[i]], vertex);
}
