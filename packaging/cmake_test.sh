#!/usr/bin/env bash
# Usage: cmake_test.sh
# Asks the package files, as those of release 1.2.3, for versions and components.
set -euo pipefail

package=$TEST_TMPDIR/prefix/lib/cmake/mgpu
mkdir -p "$package"
cp packaging/mgpuConfig.cmake "$package"
sed s/@VERSION@/1.2.3/ packaging/mgpuConfigVersion.cmake.in >"$package/mgpuConfigVersion.cmake"
cd "$TEST_TMPDIR"

# Usage: expect CONDITION REQUEST...
expect() {
  {
    printf 'cmake_minimum_required(VERSION 3.19)\nproject(user NONE)\n'
    printf 'find_package(mgpu %s)\n' "${@:2}"
    printf 'if(NOT (%s))\nmessage(FATAL_ERROR "not so")\nendif()\n' "$1"
  } >CMakeLists.txt
  rm -rf build
  cmake -S . -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" >log 2>&1 && return
  cat CMakeLists.txt log
  exit 1
}

for request in '' 0 1 1.2.3 '1.2.3 EXACT' '0.1...<2' 1.2.3...2 1...1.2.3 '1...<1.2.4' \
  'COMPONENTS mgpu hooks registration command'; do
  expect 'mgpu_FOUND AND TARGET mgpu::mgpu' "$request"
done
for request in 1.2.4 2 '1.2 EXACT' '1.3 EXACT' 0...0 0.1...1.2 '1...<1.2.3' 1.2.4...2 \
  'COMPONENTS hooks nonsense'; do
  expect 'NOT mgpu_FOUND AND NOT TARGET mgpu::mgpu' "$request"
done
grep -q 'no component "nonsense"' log
expect 'mgpu_FOUND AND mgpu_hooks_FOUND AND NOT mgpu_extra_FOUND' 'COMPONENTS hooks OPTIONAL_COMPONENTS extra'
expect 'NOT mgpu_FOUND' '' 'COMPONENTS nonsense'
expect 'mgpu_FOUND' 'COMPONENTS nonsense' 'COMPONENTS hooks'
