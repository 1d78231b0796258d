// Which functions a kernel can reach.

#ifndef MGPU_SIM_PTX_LOWER_CALL_GRAPH_H_
#define MGPU_SIM_PTX_LOWER_CALL_GRAPH_H_

#include <cstdint>
#include <vector>

#include "sim/machine/code.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

struct CallGraph {
  // One function, or several that call each other. A group without functions
  // stands for the calls through pointers of one signature.
  struct Group {
    std::vector<uint32_t> functions;  // In order.
    std::vector<uint32_t> callees;    // Indices into `groups`.
    bool is_recursive = false;
  };

  std::vector<Group> groups;  // Each before those that it calls.
  // As `Code::callees`, with only the signatures. Empty if no call is indirect.
  std::vector<Code::Callee> callees;
};

// A call through a pointer can reach each function whose address the module
// takes and whose signature fits. Externs are left out.
CallGraph FindCalls(const Module& module, uint32_t kernel);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_CALL_GRAPH_H_
