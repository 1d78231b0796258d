#!/bin/sh
# Compiles kernels.h into the two committed images, with clang and lld alone:
# no CUDA Toolkit and no ROCm.
set -eu
cd "$(dirname "$0")"
clang=${CLANG:-clang-22}
set -- -std=c++20 -O2 -fno-ident -nogpuinc -nogpulib --offload-device-only

# The oldest target that every supported driver still compiles.
"$clang" "$@" -x cuda --offload-arch=sm_52 --cuda-feature=+ptx63 \
  --cuda-path=/nonexistent -S kernels.h -o kernels.ptx

# Version 4 code objects load on ROCm 5 to 7.
"$clang" "$@" -x hip -mcode-object-version=4 -fuse-cuid=none \
  --offload-arch=gfx906,gfx908,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1101,gfx1200,gfx1201 \
  -c kernels.h -o kernels.hipfb
