#!/usr/bin/env bash
# Usage: links_test.sh PAGE...
# Each relative link of the pages leads to a file, and to a heading if it names one.
set -uo pipefail

anchors() { sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

links=0
broken=0
for page; do
  while IFS='#' read -r file anchor; do
    target=$(dirname "$page")/${file:-$(basename "$page")}
    links=$((links + 1))
    if [[ ! -e $target ]] || { [[ -n $anchor ]] && ! grep -qxF "$anchor" <(anchors "$target"); }; then
      echo "$page: nothing at $file${anchor:+#$anchor}"
      broken=$((broken + 1))
    fi
  done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
done

echo "$broken of $links links are broken"
((links > 0 && broken == 0))
