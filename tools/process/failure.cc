#include "tools/process/failure.h"

#include <cstdio>

#include "support/text.h"

namespace mgpu::tools {

void PrintError(const Error& error) {
  const std::string message = Printable(error.Text());
  std::fprintf(stderr, "mgpu: error: %s\n",
               Join(Lines(message), "\n  ").c_str());
}

}  // namespace mgpu::tools
