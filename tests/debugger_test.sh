#!/usr/bin/env bash
# Usage: debugger_test.sh PROGRAM
# gdb stops at a finding, with the host's stack, as docs/options.md promises.
set -euo pipefail

transcript=$(MGPU_BACKEND=sim MGPU_FAULT=alloc:1 gdb -batch -nx -ex 'set debuginfod enabled off' \
  -ex 'set breakpoint pending on' -ex 'break mgpuOnFinding' -ex run -ex backtrace "$1" 2>&1)
echo "$transcript"
grep -qE '^#0 .* mgpuOnFinding ' <<<"$transcript"
grep -qE '^#[0-9]+ .* mgpuMemAlloc ' <<<"$transcript"
grep -qE '^#[0-9]+ .* main ' <<<"$transcript"
