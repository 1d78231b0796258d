#!/usr/bin/env bash
# Usage: hardware_variant_test.sh TEST DRIVER
# TEST is the CUDA variant of an mgpu_test, and DRIVER is the driver's double.
set -euo pipefail

echo "It passes on a device"
LD_LIBRARY_PATH=$(dirname "$2") "$1"

echo "It fails without one, even if a variable asks for the simulator"
status=0
CUDA_VISIBLE_DEVICES='' MGPU_BACKEND=sim "$1" || status=$?
((status == 69))
