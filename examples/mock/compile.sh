#!/bin/sh
# Usage: compile.sh INPUT.mlir OUTPUT.o
# The compiler under test: here, the newest stock MLIR.
set -eu
for tool in /usr/lib/llvm-*/bin/mlir-opt; do
  PATH=$(dirname "$tool"):$PATH
done
mlir-opt "$1" -gpu-kernel-outlining -gpu-async-region \
  -gpu-lower-to-nvvm-pipeline="cubin-format=isa cubin-chip=sm_80 cubin-features=+ptx80" |
  mlir-translate -mlir-to-llvmir |
  llc -filetype=obj -relocation-model=pic -o "$2"
