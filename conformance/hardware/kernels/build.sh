#!/bin/bash
# Compiles the kernels to the compressed, PTX-only fatbins in builds/. Needs the
# CUDA Toolkit on PATH, and clang 22. Record the results again afterwards.
set -euo pipefail
cd "$(dirname "$0")"
toolkit=$(dirname "$(dirname "$(command -v nvcc)")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
builds=$PWD/builds
mkdir -p "$builds"
# Debug information names the directory, so it should not be the checkout.
cp ./*.cu ./*.cuh "$scratch"
cd "$scratch"

# build NAME ARCHITECTURE "FILE..." COMPILER...
build() {
  local name=$1 sm=$2 files=$3 file
  shift 3
  for file in $files; do
    "$@" -std=c++17 "$file.cu" -o "$file.ptx"
    fatbinary --64 --compress-all --compress-mode=size \
      --create="$builds/$file.$name.fatbin" \
      --image3="kind=ptx,sm=$sm,file=$file.ptx"
  done
}

plain="language synchronization"
build nvcc 90 "$plain math block_primitives groups pipelines" nvcc -ptx -arch=sm_90
build lineinfo 75 "$plain block_primitives" nvcc -ptx -arch=sm_75 -lineinfo
build debug 90 "$plain math block_primitives groups pipelines" nvcc -ptx -arch=sm_90 -G
build clang 80 "$plain" clang++-22 -S -O2 --cuda-device-only \
  --cuda-gpu-arch=sm_80 --cuda-path="$toolkit" -Wno-unknown-cuda-version
