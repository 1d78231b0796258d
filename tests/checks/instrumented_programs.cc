#include "tests/checks/instrumented_programs.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <tuple>

namespace mgpu::hooks::instrumented {
namespace {

template <typename T>
bool AtomicsWorkFor() {
  static std::atomic<T> word;
  word = 12;
  T expected = 0;
  return word.fetch_add(3) == 12 && word.fetch_sub(1) == 15 &&
         word.fetch_and(7) == 14 && word.fetch_or(8) == 6 &&
         word.fetch_xor(5) == 14 &&
         word.exchange(T{1} << (8 * sizeof(T) - 1)) == 11 &&
         !word.compare_exchange_strong(expected, 1) &&
         word.compare_exchange_weak(expected, 2) && word.load() == 2;
}

}  // namespace

uint32_t Load(const uint32_t* at) { return *at; }

void Store(uint32_t* at, uint32_t value) { *at = value; }

void Copy(void* to, const void* from, size_t bytes) {
  std::memcpy(to, from, bytes);
}

void Clear(void* at, size_t bytes) { std::memset(at, 0, bytes); }

bool AreEqual(const void* a, const void* b, size_t bytes) {
  return std::memcmp(a, b, bytes) == 0;
}

void WriteFile(const void* from, size_t bytes, bool is_buffered) {
  std::FILE* const file = std::fopen("/dev/zero", "w");
  if (file == nullptr) return;
  std::ignore = is_buffered ? std::fwrite(from, 1, bytes, file)
                            : write(fileno(file), from, bytes);
  std::fclose(file);
}

void ReadFile(void* to, size_t bytes, bool is_buffered) {
  std::FILE* const file = std::fopen("/dev/zero", "r");
  if (file == nullptr) return;
  std::ignore = is_buffered ? std::fread(to, 1, bytes, file)
                            : read(fileno(file), to, bytes);
  std::fclose(file);
}

void Poll(uint32_t* flag) {
  while (std::atomic_ref(*flag).load() == 0) {
  }
}

void Increment(uint32_t* at) { ++std::atomic_ref(*at); }

bool AtomicsWork() {
  return AtomicsWorkFor<uint8_t>() && AtomicsWorkFor<uint16_t>() &&
         AtomicsWorkFor<uint32_t>() && AtomicsWorkFor<uint64_t>();
}

}  // namespace mgpu::hooks::instrumented
