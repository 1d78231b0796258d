// What C++ itself compiles to: calls, aggregates, data and addresses.

#include "common.cuh"

NOINLINE u32 Fibonacci(u32 n) {
  return n < 2 ? n : Fibonacci(n - 1) + 3 * Fibonacci(n - 2);
}

NOINLINE u32 Down(const u32* parent, u32 depth);

// Each frame reads its caller's array through a pointer.
NOINLINE u32 Across(const u32* parent, u32 depth) {
  u32 mine[3] = {parent[1], parent[2] + depth, parent[0] * 5};
  return depth == 0 ? mine[parent[0] % 3] : Down(mine, depth - 1) ^ mine[0];
}

NOINLINE u32 Down(const u32* parent, u32 depth) {
  return Across(parent, depth) + parent[depth % 3];
}

KERNEL recursion(const u32* in, u32* out) {
  out[Id()] = Hash() << Fibonacci(in[Id()] % 8) << Down(in + Id(), Id() % 3);
}

NOINLINE u32 Add(u32 a, u32 b) { return a + b; }
NOINLINE u32 Rotate(u32 a, u32 b) { return a << (b & 15) | a >> 17; }
NOINLINE u32 Gcd(u32 a, u32 b) {
  while (b != 0) {
    const u32 rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

using Operation = u32 (*)(u32, u32);
__device__ Operation operations[] = {Add, Rotate, Gcd};

KERNEL function_pointers(const u32* in, u32* out) {
  __shared__ Operation chosen[96];
  chosen[threadIdx.x] = in[Id()] & 1 ? Rotate : operations[Id() % 3];
  __syncthreads();
  u32 value = in[Id()];
  for (int i = 0; i < 4; ++i) {
    value = chosen[(threadIdx.x + 31 * i) % 96](value, in[Id() + i + 1]);
  }
  out[Id()] = Hash() << value << (chosen[threadIdx.x] == Rotate);
}

struct Shape {
  __device__ virtual u64 Area() const = 0;
  __device__ virtual void Grow(u8) {}
};

struct Square : Shape {
  __device__ explicit Square(u32 side) : side(side) {}
  __device__ u64 Area() const override { return u64{side} * side; }
  __device__ void Grow(u8 by) override { side += by; }
  u32 side;
};

struct Union : Shape {
  __device__ Union(Shape* a, Shape* b) : a(a), b(b) {}
  __device__ u64 Area() const override { return a->Area() + b->Area(); }
  Shape *a, *b;
};

NOINLINE u64 GrownArea(Shape* shape, u8 by) {
  shape->Grow(by);
  return shape->Area();
}

KERNEL virtual_calls(const u32* in, u32* out) {
  Square small(in[Id()] >> 20), large(in[Id()]);
  Union both(&small, &large), more(&both, &small);
  Shape* shapes[] = {&small, &large, &both, &more};
  out[Id()] = Hash() << GrownArea(shapes[in[Id() + 1] % 4], Id())
                     << more.Area();
}

struct Mixed {
  signed char tag;
  long long wide;
  short halves[5];
  u32 low : 5, high : 19;
  uint4 quad;
  u8 bytes[13];
};

NOINLINE Mixed Stir(Mixed m, signed char by, bool flip, short scale) {
  m.tag += by;
  m.wide = flip ? ~m.wide : m.wide * scale;
  m.halves[m.low % 5] ^= scale;
  m.high += m.bytes[m.low % 13];
  m.quad = {m.quad.w, m.quad.x, m.quad.y, m.quad.z + m.tag};
  return m;
}

KERNEL structures(const u32* in, u32* out, Mixed argument) {
  const u32 word = in[Id()];
  Mixed m = Stir(argument, word, word & 256, word >> 16);
  m.low = word >> 9;
  m = Stir(m, -3, false, -7);
  out[Id()] = Hash() << m.tag << m.wide << m.halves[Id() % 5] << m.high
                     << m.quad.x << m.quad.w << argument.bytes[Id() % 13];
}

// A small bytecode interpreter.
KERNEL jump_table(const u32* in, u32* out) {
  u32 a = in[Id()], b = Id();
  for (u32 pc = 0; pc < 24; ++pc) {
    const u32 word = in[Id() * 24 + pc];
    // clang-format off
    switch (word % 20) {
      case 0: a += b; break;
      case 1: a ^= word; break;
      case 2: b = a * 3; [[fallthrough]];
      case 3: a = a >> 3 | a << 29; break;
      case 4: pc += 2; continue;
      case 5: b = __popc(a); break;
      case 6: a = a / (b | 1); break;
      case 7: b -= in[a % 8192]; break;
      case 8: a = __brev(a); break;
      case 9: if (a % 16 == 0) goto done; break;
      case 10: b = b % 1000 * a; break;
      case 11: a = Gcd(a, b); break;
      case 12: out[4096 + Id()] += a; break;
      case 13: a = ~a; break;
      case 14: b = a < b ? a : b; break;
      case 16: a *= a; break;
      case 17: b <<= 1; break;
      default: ++b;
    }
    // clang-format on
    a += pc;
  }
done:
  out[Id()] = Hash() << a << b;
}

struct Node {
  const Node* next;
  const char* name;
  const short* weight;
};

__device__ short weights[] = {-5, 300, 7, -32768};
__constant__ u32 primes[16] = {2, 3, 5, 7, 11, 13};
__constant__ double halves[] = {0.5, -1.5, 1e300};
__device__ Node tail = {nullptr, "tail", &weights[3]};
__device__ Node pair[] = {{&tail, "first", weights},
                          {nullptr, "second", weights + 2}};
__device__ Node head = {&pair[1], "head", weights + 1};
__device__ const Node* heads[] = {&pair[0], &head, &tail};
__constant__ const short* middle = &weights[1];
__device__ u32 zeroed[200];

KERNEL module_data(const u32* in, u32* out) {
  Hash hash;
  for (const Node* n = heads[in[Id()] % 3]; n != nullptr; n = n->next) {
    for (const char* c = n->name; *c != 0; ++c) hash << *c;
    hash << *n->weight;
  }
  zeroed[Id()] += primes[Id() % 16];
  out[Id()] = hash << zeroed[Id()] << *middle
                   << __double_as_longlong(halves[Id() % 3]);
}

NOINLINE u32 Sum(const u32* words, int count) {
  u32 sum = __isGlobal(words) + 2 * __isShared(words) + 4 * __isLocal(words) +
            8 * __isConstant(words);
  for (int i = 0; i < count; ++i) sum += 16 * words[i];
  return sum;
}

NOINLINE void Bump(u32* word) { *word += 99; }

// The lanes of one warp point into four state spaces at once.
KERNEL generic_addresses(const u32* in, u32* out) {
  __shared__ u32 shared[96][4];
  u32 local[4];
  u32* global = out + 1024 + 4 * Id();
  for (int i = 0; i < 4; ++i) {
    global[i] = local[i] = shared[threadIdx.x][i] = in[Id() + i] + i;
  }
  u32* writable[] = {local, shared[threadIdx.x], global};
  Bump(writable[in[Id()] % 3] + Id() % 4);
  const u32* readable[] = {local, shared[threadIdx.x], global, primes};
  out[Id()] = Sum(readable[Id() % 4], 4);
}

template <typename Vector>
__device__ Vector Reverse(const u32* in, u32* out) {
  __shared__ Vector staged[96];
  staged[threadIdx.x] = __ldg(reinterpret_cast<const Vector*>(in) + Id());
  __syncthreads();
  const Vector value = staged[95 - threadIdx.x];
  reinterpret_cast<Vector*>(out)[Id()] = value;
  return value;
}

KERNEL vector_accesses(const u32* in, u32* out) {
  const char4 c = Reverse<char4>(in, out + 1024);
  const short2 s = Reverse<short2>(in, out + 2048);
  const ushort4 u = Reverse<ushort4>(in, out + 3072);
  const int4 i = Reverse<int4>(in, out + 4096);
  const ulonglong2 l = Reverse<ulonglong2>(in, out + 5120);
  Reverse<float2>(in, out + 6144);
  const uchar3 odd = reinterpret_cast<const uchar3*>(in)[Id()];
  out[Id()] = Hash() << c.x << c.w << s.y << u.z << i.y << l.y << odd.z;
}

KERNEL narrow_and_wide_integers(const u32* in, u32* out) {
  const auto byte = reinterpret_cast<const signed char*>(in)[Id()];
  const auto half = reinterpret_cast<const short*>(in)[Id()];
  const auto wide = reinterpret_cast<const long long*>(in)[Id()];
  const unsigned __int128 huge =
      static_cast<unsigned __int128>(wide) * 0xfedcba9876543211 + half;
  out[Id()] = Hash() << byte / 3 << half % (byte | 1) << (half >> (Id() % 16))
                     << wide / (half | 1) << wide % 1000003
                     << (wide >> (Id() % 64)) << static_cast<u64>(huge >> 64)
                     << static_cast<u64>(huge >> (Id() % 128))
                     << static_cast<u64>(huge * huge >> 70);
  reinterpret_cast<u8*>(out + 1024)[Id()] = byte * half;
}

KERNEL local_arrays(const u32* in, u32* out) {
  u16 sorted[21];
  memcpy(sorted, reinterpret_cast<const u8*>(in) + 7 * Id(), sizeof sorted);
  for (int i = 1; i < 21; ++i) {
    const u16 key = sorted[i];
    int j = i;
    for (; j > 0 && sorted[j - 1] > key; --j) sorted[j] = sorted[j - 1];
    sorted[j] = key;
  }
  u8 counts[70];
  memset(counts, 0, sizeof counts);
  Hash hash;
  for (const u16 key : sorted) hash << key << ++counts[key % 70];
  out[Id()] = hash;
}

// A loop with two entries, and exits from nested loops.
KERNEL tangled_control(const u32* in, u32* out) {
  u32 n = in[Id()] % 500 + 1, steps = 0;
  if (Id() % 3 == 0) goto odd;
even:
  for (; n % 2 == 0; n /= 2) ++steps;
  if (n == 1 || steps > 60) goto search;
odd:
  n = 3 * n + 1;
  goto even;
search:
  for (u32 i = 0; i < steps; ++i) {
    for (u32 j = i; j < 9; ++j) {
      if (in[i * j + Id()] % 7 == 0) break;
      if (in[i + j + Id()] % 61 == 0) {
        out[Id()] = i * 100 + j;
        return;
      }
    }
  }
  out[Id()] = ~steps;
}

KERNEL dynamic_shared(const u32* in, u32* out) {
  __shared__ u8 fixed[97];
  extern __shared__ u32 words[];
  extern __shared__ u16 same_as_halves[];
  fixed[threadIdx.x] = in[Id()];
  for (u32 i = threadIdx.x; i < 15000; i += 96) words[i] = in[i % 8192] + i;
  __syncthreads();
  out[Id()] = same_as_halves[in[Id()] % 30000] + fixed[95 - threadIdx.x];
}

struct Link {
  Link* next;
  u32 value;
};

// Each thread builds a list, which a thread of another warp reads and frees.
KERNEL device_heap(const u32* in, u32* out) {
  __shared__ Link* lists[96];
  Link* head = nullptr;
  for (u32 i = 0; i < in[Id()] % 4; ++i) {
    auto* link = static_cast<Link*>(malloc(sizeof(Link)));
    *link = {head, in[Id() + i]};
    head = link;
  }
  lists[threadIdx.x] = head;
  auto* scratch = static_cast<u8*>(malloc(1 + Id()));
  scratch[Id()] = Id();
  __syncthreads();
  Hash hash;
  for (Link* link = lists[(threadIdx.x + 40) % 96]; link != nullptr;) {
    hash << link->value;
    Link* next = link->next;
    free(link);
    link = next;
  }
  out[Id()] = hash << scratch[Id()];
  free(scratch);
}
