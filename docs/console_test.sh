#!/usr/bin/env bash
# Usage: console_test.sh TARBALL PAGE...
# Does what the fenced blocks of Markdown pages show, with an unpacked release:
#
#   console        A line that starts with "$ " is a command, and the lines below
#                  it are its output, in which "..." stands for any text.
#   diff           The fix for the last command that named a .mlir or .c file. Once
#                  that file is edited, the command must succeed with no finding.
#   LANGUAGE FILE  A file for the reader to save.
set -uo pipefail
shopt -s extglob

source_tree=$PWD
export PREFIX=$TEST_TMPDIR/mgpu
tar -xzf "$1" -C "$TEST_TMPDIR" || exit 1
shift
export PATH=$PREFIX/bin:$PATH
# `mgpu explore` would take these for its own.
unset TEST_TOTAL_SHARDS TEST_SHARD_INDEX TEST_SHARD_STATUS_FILE

checks=0
failures=0

# Usage: fail COMMAND EXPECTED ACTUAL
fail() {
  failures=$((failures + 1))
  printf '%s: $ %s\n--- the page says\n%s--- but\n%s\n\n' "$page" "$@"
}

# Runs $command, if there is one, and compares its output with $expected.
check_command() {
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
  checks=$((checks + 1))
  # shellcheck disable=SC2053  # The right side is a pattern.
  [[ $actual == $pattern ]] || fail "$command" "$expected" "$actual"
  if [[ $command =~ [^\ ]+\.(mlir|c)( |$) ]]; then
    source_file=${BASH_REMATCH[0]% } source_command=$command
  fi
  command=
}

check_console() {
  local line command='' expected=''
  while IFS= read -r line; do
    if [[ $command == *\\ ]]; then
      command+=$'\n'$line
    elif [[ $line == '$ '* ]]; then
      check_command
      command=${line#'$ '} expected=
    else
      expected+=$line$'\n'
    fi
  done <<<"${block%$'\n'}"
  check_command
}

check_fix() {
  local old new text actual
  old=$(sed -n 's/^[- ]//p' <<<"$block")
  new=$(sed -n 's/^[+ ]//p' <<<"$block")
  text=$(<"$source_file")
  checks=$((checks + 1))
  if [[ -z $old || $text != *"$old"* ]]; then
    fail "$source_command" "$block" "$source_file does not have those lines"
    return
  fi
  printf '%s\n' "${text/"$old"/"$new"}" >"$source_file"
  if ! actual=$(bash -c "$source_command" 2>&1 </dev/null) || [[ $actual == *mgpu:* ]]; then
    fail "$source_command" "$block" "$actual"
  fi
}

for page; do
  cd "$(mktemp -d -p "$TEST_TMPDIR")" || exit 1
  cp -RL --no-preserve=mode "$source_tree/examples" .
  # The real ./dev would start a second Bazel, to build what is built already.
  ln -s "$PREFIX/bin/mgpu" dev
  fence='' status=0 source_file='' source_command=''
  while IFS= read -r line; do
    if [[ $line != '```'* ]]; then
      block+=$line$'\n'
      continue
    fi
    case $fence in
      console) check_console ;;
      diff) check_fix ;;
      *' '*) printf '%s' "$block" >"${fence#* }" ;;
    esac
    fence=${line#'```'} block=
  done <"$source_tree/$page"
done

echo "$failures of $checks commands and fixes differ from their pages"
((checks > 0 && failures == 0))
