#!/usr/bin/env bash
# Usage: static_tls_test.sh LIBRARY...
# `dlopen` of a library that needs static TLS fails once others have used it up.
set -euo pipefail

for library; do
  listing=$(readelf --wide --dynamic --relocs "$library")
  if grep -E 'STATIC_TLS|_TPOFF|_TPREL' <<<"$listing"; then
    echo "$library has initial-exec TLS"
    exit 1
  fi
done
