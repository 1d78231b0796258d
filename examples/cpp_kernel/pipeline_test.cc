// Tests host code that orders two streams, with C++ functions for kernels.
// Remove the wait in `SumOfSquares`, and mgpu reports the race.

#include <gtest/gtest.h>

#include <cstdint>

#include "mgpu/cpp_kernel.h"
#include "mgpu/mgpu.h"

namespace {

void Square(mgpu::Thread& thread, int* squares) {
  const int i = static_cast<int>(thread.GlobalX());
  thread.Store(squares + i, i * i);
}

void Sum(mgpu::Thread& thread, const int* terms, int* total) {
  thread.AtomicAdd(total, thread.Load(terms + thread.GlobalX()));
}

// Of 0 to 32 * blocks - 1.
int SumOfSquares(uint32_t blocks) {
  const mgpu::CppKernel<int*> square("square", Square);
  const mgpu::CppKernel<const int*, int*> sum("sum", Sum);
  MgpuStream producer = mgpuStreamCreate();
  MgpuStream consumer = mgpuStreamCreate();
  MgpuEvent produced = mgpuEventCreate();
  auto* squares = static_cast<int*>(
      mgpuMemAlloc(sizeof(int) * 32 * blocks, producer, false));
  auto* total = static_cast<int*>(mgpuMemAlloc(sizeof(int), consumer, false));

  square.Launch({blocks}, {32}, producer, squares);
  mgpuEventRecord(produced, producer);

  int result = 0;
  mgpuMemset32(total, 0, 1, consumer);
  mgpuStreamWaitEvent(consumer, produced);
  sum.Launch({blocks}, {32}, consumer, squares, total);
  mgpuMemcpy(&result, total, sizeof(result), consumer);
  mgpuMemFree(squares, consumer);
  mgpuMemFree(total, consumer);
  mgpuStreamSynchronize(consumer);

  mgpuEventDestroy(produced);
  mgpuStreamDestroy(producer);
  mgpuStreamDestroy(consumer);
  return result;
}

TEST(PipelineTest, SumsTheSquares) {
  EXPECT_EQ(SumOfSquares(4), 127 * 128 * 255 / 6);
}

}  // namespace
