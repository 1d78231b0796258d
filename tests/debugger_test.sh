#!/usr/bin/env bash
# Usage: debugger_test.sh PROGRAM
# gdb stops at a finding, with the host's stack, as docs/guides/debugging.md promises.
set -euo pipefail

# Every call after the program's fill fails.
stops=()
for _ in 1 2 3 4; do stops+=(-ex backtrace -ex continue); done
transcript=$(MGPU_BACKEND=sim MGPU_CHECK=warn MGPU_FAULT=device:1 gdb -batch -nx \
  -ex 'set debuginfod enabled off' -ex 'set breakpoint pending on' -ex 'break mgpuOnFinding' \
  -ex run "${stops[@]}" "$1" 2>&1)
echo "$transcript"
grep -qE '^#0 .* mgpuOnFinding ' <<<"$transcript"
for function in mgpuMemset32 mgpuStreamSynchronize main; do
  grep -qE "^#[0-9]+ .* $function " <<<"$transcript"
done
