#!/usr/bin/env bash
# Usage: browser_test.sh MGPU
# Makes the page for a racy program, and has Chromium lay it out and examine it.
set -euo pipefail

mgpu=$PWD/$1
cp -L tools/timeline/testdata/examine_page.html "$TEST_TMPDIR"
program='<img src=x> & "race".mlir'
cp -L examples/missing_wait.mlir "$TEST_TMPDIR/$program"
cd "$TEST_TMPDIR"

status=0
"$mgpu" run "$program" --html page.html 2>/dev/null || status=$?
[[ $status == 66 ]] || { echo "mgpu exited with $status"; exit 1; }

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --allow-file-access-from-files
  --user-data-dir="$PWD/profile" --window-size=1280,900)
if ((EUID == 0)); then flags+=(--no-sandbox); fi
# Chromium puts a socket in TMPDIR, whose path must therefore be short.
HOME=$PWD TMPDIR=/tmp chromium "${flags[@]}" --dump-dom "file://$PWD/examine_page.html" 2>chromium.log |
  sed -n '/<output>/,/<\/output>/p' | tee verdict
grep -qx '<output>all [1-9][0-9]* checks pass</output>' verdict || { cat chromium.log; exit 1; }
