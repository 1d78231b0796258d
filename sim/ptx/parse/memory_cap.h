#ifndef MGPU_SIM_PTX_PARSE_MEMORY_CAP_H_
#define MGPU_SIM_PTX_PARSE_MEMORY_CAP_H_

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdint>

namespace mgpu {

// Each test has 400 MiB of address space, which is too little for a sanitizer.
class MemoryCapTest : public testing::Test {
 protected:
  static void Cap(uint64_t mebibytes) {
    rlimit limit{};
    ASSERT_EQ(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = mebibytes << 20;
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  }

  void SetUp() override { Cap(400); }
};

}  // namespace mgpu

#endif  // MGPU_SIM_PTX_PARSE_MEMORY_CAP_H_
