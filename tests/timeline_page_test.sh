#!/usr/bin/env bash
# Usage: timeline_page_test.sh MGPU
# Makes the page for a racy program, and has Chromium lay it out and examine it.
set -euo pipefail

mgpu=$PWD/$1
cp -L tests/examine_page.html "$TEST_TMPDIR"
program='<img src=x> & "race".mlir'
cp -L examples/missing_wait.mlir "$TEST_TMPDIR/$program"
cd "$TEST_TMPDIR"

"$mgpu" run "$program" --check warn --html page.html

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --allow-file-access-from-files
  --user-data-dir="$PWD/profile" --window-size='1280,900' --host-resolver-rules='MAP * ~NOTFOUND')
if ((EUID == 0)); then flags+=(--no-sandbox); fi
# Chromium puts a socket in TMPDIR, whose path must therefore be short.
HOME=$PWD TMPDIR=/tmp chromium "${flags[@]}" --dump-dom "file://$PWD/examine_page.html" 2>"$TEST_UNDECLARED_OUTPUTS_DIR/chromium.log" |
  grep -o '<output>.*</output>' | tee verdict
grep -qx '<output>all [1-9][0-9]* checks pass</output>' verdict
