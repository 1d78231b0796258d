#!/bin/sh
# Usage: launch_rt_test.sh SOURCE INCLUDE_DIRECTORY LIBRARY...
# Builds SOURCE with each form of the CUDA runtime and runs it on the GPU. The
# libraries come first on the link line, where they could shadow that runtime.
set -eu
source=$1 include=$2
shift 2
nvcc=$(command -v nvcc || echo "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc")
program=${TEST_TMPDIR:-$(mktemp -d)}/program
export MGPU_BACKEND=cuda MGPU_CHECK=error
for library; do
  LD_LIBRARY_PATH=$(dirname "$library")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:${nvcc%/bin/nvcc}/lib64"

for runtime in static shared; do
  "$nvcc" -cudart "$runtime" -I "$include" "$source" "$@" -o "$program"
  output=$("$program" 2>&1) || output="$output (status $?)"
  echo "$runtime runtime: $output"
  [ "$output" = "0 3 6 9" ]
done
