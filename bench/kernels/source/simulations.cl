// Simulations and numerical methods.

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

// A body is a position and a mass.
KERNEL(n_body, float4, float4) {
  local float4 tile[128];
  const float4 self = a[get_global_id(0)];
  float4 force = 0;
  for (int start = 0; start < size / 4; start += 128) {
    tile[get_local_id(0)] = a[start + get_local_id(0)];
    block_barrier();
    for (int i = 0; i < 128; ++i) {
      const float4 to = tile[i] - self;
      const float inverse = native_rsqrt(fma(to.x, to.x, fma(to.y, to.y, fma(to.z, to.z, 0.01f))));
      force.xyz += to.xyz * (fabs(tile[i].w) * inverse * inverse * inverse);
    }
    block_barrier();
  }
  out[get_global_id(0)] = force;
}

// The price of a call, with a logistic curve for the normal distribution.
KERNEL(black_scholes, float, float) {
  const int i = get_global_id(0);
  const float price = fma(a[i], 20.0f, 50.0f), years = b[i] + 1.5f, spread = 0.3f * sqrt(years);
  const float d = (native_log(price / 50) + 0.065f * years) / spread;
  out[i] = price / (1 + native_exp(-1.702f * d)) -
           50 * native_exp(-0.02f * years) / (1 + native_exp(-1.702f * (d - spread)));
}

// Each block transforms 512 complex numbers, in Stockham's order.
KERNEL(fft, float2, float2) {
  local float2 points[512];
  const int x = get_local_id(0), first = get_group_id(0) * 512;
  float2 even = a[first + x], odd = a[first + x + 256];
  for (int width = 1; width < 512; width *= 2) {
    const int k = x & (width - 1);
    const float angle = -M_PI_F * k / width, c = native_cos(angle), s = native_sin(angle);
    const float2 turned = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
    points[2 * x - k] = even + turned;
    points[2 * x - k + width] = even - turned;
    block_barrier();
    even = points[x];
    odd = points[x + 256];
    block_barrier();
  }
  out[first + x] = even;
  out[first + x + 256] = odd;
}

// Counts random points in a quarter circle, from a generator of 64 bits.
KERNEL(monte_carlo, uint, uint) {
  ulong state = a[get_global_id(0)];
  uint inside = 0;
  for (int i = 0; i < 64; ++i) {
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    const uint x = state >> 32, y = (uint)(state >> 11) ^ x;
    inside += mul_hi(x, x) <= ~mul_hi(y, y);
  }
  out[get_global_id(0)] = inside;
}
