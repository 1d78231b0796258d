// A vendor's library that has only `cuInit`, which gives $CU_INIT_RESULT.

#include <cstdlib>

#include "mgpu/mgpu.h"

extern "C" MGPU_API int cuInit(unsigned /*flags*/) {
  const char* result = std::getenv("CU_INIT_RESULT");
  return result == nullptr ? 0
                           : static_cast<int>(std::strtol(result, nullptr, 10));
}
