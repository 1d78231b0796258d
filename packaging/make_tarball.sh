#!/usr/bin/env bash
# Usage: make_tarball.sh OUTPUT (DIRECTORY/ FILE...)...
# Packs each FILE into the DIRECTORY named before it, all under mgpu/.
set -euo pipefail

output=$1
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for argument; do
  if [[ $argument == */ ]]; then
    directory=$stage/mgpu/$argument
    continue
  fi
  mode=644
  if [[ $directory == */bin/ || $directory == */libexec/* || $argument == *.so ]]; then mode=755; fi
  install -D -m "$mode" -t "$directory" "$argument"
done

# The names under which MLIR's tools and tests look for the runtime.
for vendor in cuda rocm; do
  ln -s libmgpu.so "$stage/mgpu/lib/libmlir_${vendor}_runtime.so"
done

# No directory entries: unpacking must not change those that a prefix has already.
(cd "$stage" && find mgpu ! -type d -print0 | sort -z |
  tar -c --null -T - --owner=0 --group=0 --numeric-owner --mtime=2000-01-01Z) | gzip -n >"$output"
