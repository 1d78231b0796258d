#include "sim/check/shadow/zeroed_memory.h"

#include <sys/mman.h>

#include <cstdlib>

namespace mgpu::sim {
namespace {

// `calloc` may clear memory that it reuses, which touches every page.
constexpr size_t kLeastMapping = size_t{64} << 10;

void* Map(size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return data == MAP_FAILED ? nullptr : data;
}

}  // namespace

ZeroedMemory::ZeroedMemory(size_t size)
    : size_(size),
      data_(size < kLeastMapping ? std::calloc(size, 1) : Map(size)) {}

ZeroedMemory::~ZeroedMemory() {
  if (size_ < kLeastMapping) {
    std::free(data_);
  } else if (data_ != nullptr) {
    munmap(data_, size_);
  }
}

}  // namespace mgpu::sim
