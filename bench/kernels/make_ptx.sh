#!/bin/bash
# Usage: make_ptx.sh FILE. Prints the PTX of an OpenCL C or MLIR file.
set -euo pipefail

if [[ $1 == *.cl ]]; then
  exec clang-22 -O2 -S -target nvptx64-nvidia-cuda -march=sm_80 -nogpulib \
    -Xclang -target-feature -Xclang +ptx80 -Xclang -cl-ext=+cl_khr_fp16 \
    -mllvm -force-remove-attribute=noinline "$1" -o -
fi
# Unoptimized, as `mgpu run` lowers it.
mlir-opt-22 "$1" -pass-pipeline='builtin.module(convert-scf-to-cf,
  gpu.module(convert-gpu-to-nvvm), nvvm-attach-target{chip=sm_80 features=+ptx80 O=0},
  reconcile-unrealized-casts, gpu-module-to-binary{format=isa})' |
  grep -o 'assembly = "[^"]*' | sed 's/^assembly = "//; s/\\0A/\n/g; s/\\09/\t/g'
