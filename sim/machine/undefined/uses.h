// Reports the undefined values that one op uses.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_USES_H_
#define MGPU_SIM_MACHINE_UNDEFINED_USES_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/definedness.h"
#include "sim/machine/op.h"
#include "sim/machine/undefined/value.h"

namespace mgpu::sim::undefined {

enum class Use : uint8_t { kBranch, kAddress, kResult, kOperand };

// Collects what the op's lanes do, so that they share their findings.
class Uses {
 public:
  void Add(Use use, uint32_t lane, const Cause& cause) {
    used_.push_back({cause, lane, use});
  }
  // `lane` has stored undefined `bytes` in a buffer, which may be padding.
  void AddCopy(uint32_t lane, const Cause& cause, const MemoryBytes& bytes);
  void set_uneven() { uneven_ = true; }
  void set_has_member() { has_member_ = true; }

  // Reports, and forgets, all that was added. `observed` may be null.
  void Report(Block& block, const Op& op, DefinedBytes* observed);

 private:
  struct Used {
    Cause cause;
    uint32_t lane = 0;
    Use use = Use::kResult;
  };

  void ReportCopies(Block& block, const Op& op, DefinedBytes& observed);

  std::vector<Used> used_;
  std::vector<MemoryBytes> copied_;
  Used first_copy_;
  bool uneven_ = false;
  bool has_member_ = false;
};

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_USES_H_
