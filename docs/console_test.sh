#!/usr/bin/env bash
# Usage: console_test.sh TARBALL PAGE...
# Runs the `console` blocks of Markdown pages against an unpacked release. A line
# that starts with "$ " is a command, and the lines below it are its output, in
# which "..." stands for any text.
set -uo pipefail
shopt -s extglob

source_tree=$PWD
export PREFIX=$TEST_TMPDIR/mgpu
tar -xzf "$1" -C "$TEST_TMPDIR" || exit 1
shift
export PATH=$PREFIX/bin:$PATH
# `mgpu explore` would take these for its own.
unset TEST_TOTAL_SHARDS TEST_SHARD_INDEX TEST_SHARD_STATUS_FILE

commands=0
failures=0

# Runs $command, if there is one, and compares its output with $expected.
check() {
  [[ -n $command ]] || return 0
  local actual pattern
  # `echo $?` in a page shows the exit code of the command before it.
  actual=$(bash -c "(exit $status); $command" 2>&1 </dev/null)
  status=$?
  pattern=${expected%$'\n'}
  pattern=${pattern//[][\\*?()]/\\&}
  pattern=${pattern/#$'...\n'/...}
  pattern=${pattern//$'\n...\n'/$'\n*'}
  pattern=${pattern//.../*}
  commands=$((commands + 1))
  # shellcheck disable=SC2053  # The right side is a pattern.
  if [[ $actual != $pattern ]]; then
    failures=$((failures + 1))
    printf '%s: $ %s\n--- the page says\n%s--- it printed\n%s\n\n' "$page" "$command" "$expected" "$actual"
  fi
  command=
}

for page; do
  cd "$(mktemp -d -p "$TEST_TMPDIR")" || exit 1
  cp -RL "$source_tree/examples" .
  # The real ./dev would start a second Bazel, to build what is built already.
  ln -s "$PREFIX/bin/mgpu" dev
  in_block=false command='' status=0
  while IFS= read -r line; do
    if [[ $line == '```'* ]]; then
      check
      if [[ $line == '```console' ]]; then in_block=true; else in_block=false; fi
    elif ! $in_block; then
      continue
    elif [[ $command == *\\ ]]; then
      command+=$'\n'$line
    elif [[ $line == '$ '* ]]; then
      check
      command=${line#'$ '} expected=
    else
      expected+=$line$'\n'
    fi
  done <"$source_tree/$page"
done

echo "$failures of $commands commands differ from their pages"
((commands > 0 && failures == 0))
