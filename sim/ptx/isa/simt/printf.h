// The text of a kernel's `printf`.

#ifndef MGPU_SIM_PTX_ISA_SIMT_PRINTF_H_
#define MGPU_SIM_PTX_ISA_SIMT_PRINTF_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace mgpu::sim::ptx {

class PrintfArguments {
 public:
  // The next argument, of 4 or 8 bytes.
  virtual uint64_t Next(uint32_t bytes) = 0;
  virtual std::string Text(uint64_t address, uint64_t max_bytes) = 0;

 protected:
  ~PrintfArguments() = default;
};

// As C's `printf`. A conversion that a GPU does not have is copied as it
// stands, and a width or a precision counts for at most 65,536.
std::string FormatPrintf(std::string_view format, PrintfArguments& arguments);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_PRINTF_H_
