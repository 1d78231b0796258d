// The C ABI: the sparse family, which is refused. Its symbols exist so that a
// program links, and learns by name what it cannot have. None of them returns
// or reads an argument, so one signature serves for all.

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"

namespace {

mgpu::Status Refuse(mgpu::Backend& /*backend*/) {
  return mgpu::Fail(
      mgpu::Kind::kUnsupported,
      "{} is one of the cuSPARSE functions, which mgpu does not have",
      mgpu::CurrentCall().function);
}

}  // namespace

#define MGPU_REFUSED(function) \
  extern "C" MGPU_API void function() { MGPU_ENTRY()(Refuse); }

MGPU_REFUSED(mgpuCreateBsr)
MGPU_REFUSED(mgpuCreateCoo)
MGPU_REFUSED(mgpuCreateCooAoS)
MGPU_REFUSED(mgpuCreateCsc)
MGPU_REFUSED(mgpuCreateCsr)
MGPU_REFUSED(mgpuCreateCuSparseLtDnMat)
MGPU_REFUSED(mgpuCreateDnMat)
MGPU_REFUSED(mgpuCreateDnVec)
MGPU_REFUSED(mgpuCreateSparseEnv)
MGPU_REFUSED(mgpuCreateSparseLtEnv)
MGPU_REFUSED(mgpuCuSparseLtSpMM)
MGPU_REFUSED(mgpuCuSparseLtSpMMBufferSize)
MGPU_REFUSED(mgpuCusparseLtCreate2To4SpMat)
MGPU_REFUSED(mgpuDestroyCuSparseLtDnMat)
MGPU_REFUSED(mgpuDestroyCuSparseLtSpMat)
MGPU_REFUSED(mgpuDestroyDnMat)
MGPU_REFUSED(mgpuDestroyDnVec)
MGPU_REFUSED(mgpuDestroySpMat)
MGPU_REFUSED(mgpuDestroySparseEnv)
MGPU_REFUSED(mgpuDestroySparseLtEnv)
MGPU_REFUSED(mgpuSDDMM)
MGPU_REFUSED(mgpuSDDMMBufferSize)
MGPU_REFUSED(mgpuSetCsrPointers)
MGPU_REFUSED(mgpuSpGEMMCompute)
MGPU_REFUSED(mgpuSpGEMMCopy)
MGPU_REFUSED(mgpuSpGEMMCreateDescr)
MGPU_REFUSED(mgpuSpGEMMDestroyDescr)
MGPU_REFUSED(mgpuSpGEMMWorkEstimation)
MGPU_REFUSED(mgpuSpMM)
MGPU_REFUSED(mgpuSpMMBufferSize)
MGPU_REFUSED(mgpuSpMV)
MGPU_REFUSED(mgpuSpMVBufferSize)
MGPU_REFUSED(mgpuSpMatGetSize)
