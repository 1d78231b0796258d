// Layers of neural networks.

// A block for each row of 1,024.
KERNEL(softmax, float, float) {
  local float scratch[256];
  const int first = get_group_id(0) * 1024 + get_local_id(0);
  float values[4], top = -INFINITY, sum = 0;
  for (int i = 0; i < 4; ++i) {
    values[i] = a[first + i * 256];
    top = fmax(top, values[i]);
  }
  top = block_max(top, scratch);
  for (int i = 0; i < 4; ++i) {
    values[i] = native_exp(values[i] - top);
    sum += values[i];
  }
  sum = block_sum(sum, scratch);
  for (int i = 0; i < 4; ++i) out[first + i * 256] = values[i] / sum;
}

KERNEL(layer_norm, float, float) {
  local float scratch[256];
  const int x = get_local_id(0), first = get_group_id(0) * 1024;
  float sum = 0, squares = 0;
  for (int i = x; i < 1024; i += 256) sum += a[first + i];
  const float mean = block_sum(sum, scratch) / 1024;
  for (int i = x; i < 1024; i += 256) squares = fma(a[first + i] - mean, a[first + i] - mean, squares);
  const float scale = native_rsqrt(block_sum(squares, scratch) / 1024 + 1e-5f);
  for (int i = x; i < 1024; i += 256) out[first + i] = fma((a[first + i] - mean) * scale, b[i], b[1024 + i]);
}

// With an online softmax. Each thread has a query of 16, and the keys, which are also the values,
// pass through shared memory.
KERNEL(attention, float, float) {
  local float keys[64][16];
  const int id = get_global_id(0);
  float query[16], result[16], top = -1e30f, total = 0;
  for (int d = 0; d < 16; ++d) {
    query[d] = a[id * 16 + d];
    result[d] = 0;
  }
  for (int start = 0; start < size; start += 64 * 16) {
    for (int i = get_local_id(0); i < 64 * 16; i += 64) keys[i / 16][i % 16] = b[start + i];
    block_barrier();
    for (int key = 0; key < 64; ++key) {
      float score = 0;
      for (int d = 0; d < 16; ++d) score = fma(query[d], keys[key][d], score);
      const float new_top = fmax(top, score);
      const float decay = native_exp(fmax(top - new_top, -80.0f)), weight = native_exp(score - new_top);
      for (int d = 0; d < 16; ++d) result[d] = fma(result[d], decay, weight * keys[key][d]);
      total = fma(total, decay, weight);
      top = new_top;
    }
    block_barrier();
  }
  for (int d = 0; d < 16; ++d) out[id * 16 + d] = result[d] / total;
}

KERNEL(gelu, float, float) {
  const float x = 4 * a[get_global_id(0)];
  out[get_global_id(0)] = 0.5f * x * (1 + tanh(0.7978846f * fma(0.044715f * x, x * x, x)));
}

// A leaky ReLU of a multiply-add. PoCL has no arithmetic on halves, so it takes floats, in which
// these small whole numbers give the same.
KERNEL(half_relu, half, half) {
  for (int i = get_global_id(0); i < 2 * size; i += get_global_size(0)) {
#ifdef __NVPTX__
    const half x = fma(a[i], b[i], a[i]);
    out[i] = x > 0.0h ? x : x * 0.125h;
#else
    const float x = fma(vload_half(i, a), vload_half(i, b), vload_half(i, a));
    vstore_half(x > 0 ? x : x * 0.125f, i, out);
#endif
  }
}

// Products of signed bytes, with sums of 32 bits.
KERNEL(quantized_product, char, int) {
  const int n = size, column = get_global_id(0), row = get_global_id(1);
  int sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  out[row * n + column] = sum;
}
