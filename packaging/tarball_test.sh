#!/usr/bin/env bash
# Usage: tarball_test.sh TARBALL
# Uses the release as somebody without the checkout would.
set -euo pipefail

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

tar -xzf "$1" -C "$TEST_TMPDIR"
cp -L MODULE.bazel examples/saxpy.{mlir,out} packaging/exported_symbols.txt packaging/testdata/* "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
unset RUNFILES_DIR TEST_SRCDIR RUNFILES_MANIFEST_FILE
export MGPU_BACKEND=sim MGPU_CHECK=error

echo "libmgpu.so exports the pinned symbols, and needs only the usual libraries"
nm -D --defined-only --format=just-symbols mgpu/lib/libmgpu.so | LC_ALL=C sort | diff exported_symbols.txt -
needed=$(objdump -p mgpu/lib/libmgpu.so | awk '$1 == "NEEDED" { print $2 }')
if grep -vE '^(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|zstd|lz4))\.so' <<<"$needed"; then
  fail "libmgpu.so needs the libraries above"
fi
[[ $(readelf -d mgpu/lib/libmgpu.so) == *NODELETE* ]] || fail "libmgpu.so can be unloaded"
for vendor in cuda rocm; do
  [[ mgpu/lib/libmlir_${vendor}_runtime.so -ef mgpu/lib/libmgpu.so ]] || fail "no alias for $vendor"
done

echo "a C program builds with pkg-config"
read -ra flags < <(PKG_CONFIG_PATH=$PWD/mgpu/lib/pkgconfig pkg-config --cflags --libs mgpu)
cc -std=c99 -Wall -Wextra -Wpedantic -Werror consumer.c "${flags[@]}" -o consumer
[[ $(./consumer) == "7 on sim" ]] || fail "the program built with pkg-config"

echo "the command, the package files and the Bazel module have one version"
version=$(PKG_CONFIG_PATH=$PWD/mgpu/lib/pkgconfig pkg-config --modversion mgpu)
[[ $(mgpu/bin/mgpu --version) == "mgpu $version" ]] || fail "mgpu --version is not $version"
grep -qxF "    version = \"$version\"," MODULE.bazel || fail "MODULE.bazel is not at $version"

prefix="$PWD/it's moved: \"twice\", \$5"
mv mgpu "$prefix"

echo "mgpu runs a program from there, also through a link"
ln -s "$prefix/bin/mgpu" link
./link run saxpy.mlir | diff saxpy.out -

echo "mgpu-conformance finds its library"
"$prefix/bin/mgpu-conformance" --gtest_filter='S1*' >suite.log || fail "$(cat suite.log)"
grep -q 'PASSED.* [1-9]' suite.log || fail "no test ran: $(cat suite.log)"

echo "a C program builds with CMake"
mv "$prefix" "moved again"
cmake -S . -B build -DCMAKE_PREFIX_PATH="$PWD/moved again" >/dev/null
cmake --build build >/dev/null
[[ $(build/consumer) == "7 on sim" ]] || fail "the program built with CMake"
