// Host code that the test's build compiles with -fsanitize=thread.

#ifndef MGPU_TESTS_CHECKS_INSTRUMENTED_PROGRAMS_H_
#define MGPU_TESTS_CHECKS_INSTRUMENTED_PROGRAMS_H_

#include <cstddef>
#include <cstdint>

namespace mgpu::hooks::instrumented {

uint32_t Load(const uint32_t* at);
void Store(uint32_t* at, uint32_t value);
void Copy(void* to, const void* from, size_t bytes);
void Clear(void* at, size_t bytes);
bool AreEqual(const void* a, const void* b, size_t bytes);
// These use /dev/zero.
void WriteFile(const void* from, size_t bytes, bool is_buffered);
void ReadFile(void* to, size_t bytes, bool is_buffered);
void Poll(uint32_t* flag);
void Increment(uint32_t* at);
// Whether each atomic operation, at each size, does what it should.
bool AtomicsWork();

}  // namespace mgpu::hooks::instrumented

#endif  // MGPU_TESTS_CHECKS_INSTRUMENTED_PROGRAMS_H_
