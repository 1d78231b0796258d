#include "sim/stream/operation.h"

#include <algorithm>

#include "support/format.h"

namespace mgpu::sim {

bool Operation::Has(StridedAccess::Mode mode) const {
  return std::ranges::count(accesses, mode, &StridedAccess::mode) != 0;
}

std::string Operation::Describe() const {
  if (is_kernel()) return "kernel " + QuotedSymbol(kernel_name);
  return Format("a {}{}{}", name, detail.empty() ? "" : " ", detail);
}

}  // namespace mgpu::sim
