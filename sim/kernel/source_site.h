// Where an instruction came from.

#ifndef MGPU_SIM_KERNEL_SOURCE_SITE_H_
#define MGPU_SIM_KERNEL_SOURCE_SITE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/finding.h"

namespace mgpu::sim {

// The views point into the instruction's module.
struct SourceSite {
  KernelLocation Locate() const {
    return {std::string(file), line, position, unit};
  }
  std::string_view opcode() const { return text.substr(0, text.find('.')); }

  std::string_view text;  // The instruction without its operands, for messages.
  std::string_view file;  // Empty, or with line 0, if the module does not say.
  uint32_t line = 0;
  uint32_t position = 0;  // In the module, from 1: a line of text or an offset.
  const SiteUnit* unit = nullptr;  // Of `position`.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_SOURCE_SITE_H_
