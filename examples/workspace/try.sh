#!/usr/bin/env bash
# Copies this workspace out of the checkout and tests it there, with mgpu fetched from the
# checkout's last commit. Arguments go to `bazel test`; BAZEL names another Bazel.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
checkout=$(git -C "$here" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch" && rm -rf "$scratch"' EXIT

cp -r "$here" "$scratch/workspace"
cd "$scratch/workspace"
workspace=$(<WORKSPACE)
workspace=${workspace/COMMIT/$(git -C "$checkout" rev-parse HEAD)}
echo "${workspace/\/path\/to\/mgpu/"$checkout"}" >WORKSPACE
"${BAZEL:-bazel}" --batch --output_base="$scratch/output" test --noenable_bzlmod "$@" //...
