#include <algorithm>
#include <cstdint>

#include "sim/machine/passes/passes.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim {
namespace {

bool IsWeakAccess(const Node& node, const VectorOps& vectors) {
  for (const uint32_t bytes : {1, 2, 4, 8}) {
    if (node.run == vectors.store(bytes) ||
        node.run == vectors.load(bytes, /*is_signed=*/false) ||
        node.run == vectors.load(bytes, /*is_signed=*/true)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool BlocksAreIndependent(const FunctionIr& kernel, const VectorOps& vectors,
                          bool (*is_block_barrier)(const Node&)) {
  return std::ranges::all_of(kernel.blocks, [&](const BasicBlock& block) {
    return std::ranges::all_of(block.nodes, [&](const Node& node) {
      const bool ends_thread =
          node.role == Node::Role::kWait && block.next == kNone;
      return node.is_pure() || node.role == Node::Role::kBranch ||
             node.role == Node::Role::kTable || ends_thread ||
             is_block_barrier(node) || IsWeakAccess(node, vectors);
    });
  });
}

}  // namespace mgpu::sim
