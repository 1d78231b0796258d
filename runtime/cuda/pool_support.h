// How streams, events and modules are made as good as new on CUDA.

#ifndef MGPU_RUNTIME_CUDA_POOL_SUPPORT_H_
#define MGPU_RUNTIME_CUDA_POOL_SUPPORT_H_

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/cuda/contexts.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/driver/driver.h"
#include "runtime/result.h"

namespace mgpu::cuda {

// Thread-safe.
class PoolSupport final : public driver::PoolSupport {
 public:
  PoolSupport(const Api& api, Contexts& contexts)
      : api_(api), contexts_(contexts), own_(contexts.count()) {}

  // Whether the driver is new enough. If not, nothing else may be called.
  bool IsAvailable() const;

  void BesideCaptures(const std::function<void()>& calls) override;
  bool IsCapturing(MgpuStream stream) override;
  bool Renew(MgpuStream stream) override;
  bool Renew(MgpuEvent event) override;
  Status WaitForDevice() override;
  std::optional<std::vector<int>> SaveAttributes(MgpuModule module,
                                                 size_t limit) override;
  bool RestoreAttributes(MgpuModule module,
                         std::span<const int> saved) override;
  std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                 const char* name) override;
  Status CopyNow(void* to, const void* from, size_t bytes) override;

 private:
  // What it keeps in a context. Each is made on first use, and ends with that.
  struct Own {
    uint64_t context_id = 0;
    CUstream stream = nullptr;  // The program never sees it.
    CUdeviceptr byte = 0;
  };

  // For the thread's device. The caller holds `mutex_`.
  Result<Own*> Current();
  Result<CUstream> OwnStream();
  Status HoldAByte();
  // Empty after an error, or if there are more than `limit`.
  std::vector<CUfunction> KernelsOf(MgpuModule module, size_t limit) const;

  const Api api_;
  Contexts& contexts_;
  std::mutex mutex_;
  std::vector<Own> own_;
};

}  // namespace mgpu::cuda

#endif  // MGPU_RUNTIME_CUDA_POOL_SUPPORT_H_
