#!/usr/bin/env bash
# Usage: dev_test.sh
# Runs ./dev on a pretended machine that has no package, with installers and a
# Bazel that only note what they are asked for.
set -euo pipefail

cp -L --parents dev .bazelversion scripts/setup.sh "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
mkdir -p bin bazel-bin/tools bazel-bin/packaging
tar -czf bazel-bin/packaging/mgpu.tar.gz dev
export LOG=$PWD/log PATH=$PWD/bin:$PATH HOME=$PWD ROCM_PATH=/absent
unset XDG_CACHE_HOME

cat >bin/note <<'SCRIPT'
#!/bin/sh
case ${0##*/}:${1-} in
  bazel:--version) echo "bazel $(cat .bazelversion)" ;;
  dpkg-query:*) ;;
  sudo:*) [ "$1" = -v ] || exec "$@" ;;
  *) echo "${0##*/} $*" >>"$LOG" ;;
esac
SCRIPT
chmod +x bin/note
for program in apt-get bazel buildifier clang-format-22 dpkg-query git micromamba shellcheck sudo; do
  ln -s note "bin/$program"
done
ln -s ../../bin/note bazel-bin/tools/mgpu

# Usage: expect WANTED UNWANTED ARGUMENT...
# Both are lists of texts, with spaces between.
expect() {
  : >"$LOG"
  ./dev "${@:3}" 2>>"$LOG.err" || { cat "$LOG.err" && exit 1; }
  local text wrong=
  for text in $1; do grep -qF -- "$text" "$LOG" || wrong+=" lacks $text;"; done
  for text in $2; do ! grep -qF -- "$text" "$LOG" || wrong+=" has $text;"; done
  [[ -n $wrong ]] || return 0
  echo "FAILED: ./dev ${*:3}$wrong"
  cat "$LOG"
  exit 1
}

for_tests='chromium mlir-19-tools libclang-rt-22-dev libmlir-22-dev llvm-22-tools gdb'
hip=libamdhip64-dev

expect 'g++ mlir-22-tools mgpu_simd= //tools:mgpu' "$for_tests $hip micromamba libgtest-dev" run a.mlir
expect "$hip" chromium run --backend CUDA a.mlir
MGPU_BACKEND=hip expect "$hip" chromium run a.mlir
MGPU_BACKEND=hip expect g++ "$hip" run --backend=sim -- app --backend=hip
expect 'mlir-19-tools gdb' 'chromium mgpu_simd=' run --mlir=19 --gdb --simd=portable a.mlir
expect "libgtest-dev mlir-22-tools $hip" "$for_tests mgpu_simd=" install prefix
expect "libgtest-dev $hip" "$for_tests mlir-22-tools mgpu_simd=" package
expect clang-format-22 'g++ clang-tidy bazel-skylib' format
expect "clang-tidy-22 libbenchmark-dev $hip" "$for_tests mlir-22-tools" lint
expect "$for_tests $hip" 'clang-tidy mgpu_simd=' test
expect "$for_tests $hip clang-tidy-22 clang-format-22" //... setup
