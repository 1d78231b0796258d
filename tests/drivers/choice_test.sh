#!/usr/bin/env bash
# Usage: choice_test.sh MAKE_CALLS BARE_DRIVER CUDA_DOUBLE HIP_DOUBLE
# Which backend MGPU_BACKEND=auto takes, and when it ends the run instead.
set -euo pipefail

calls=$1 bare=$(realpath "$2") cuda=$(realpath "$3") hip=$(realpath "$4")
system=$TEST_TMPDIR/system rocm=$TEST_TMPDIR/rocm
mkdir -p "$system" "$rocm/lib"
export LD_LIBRARY_PATH=$system

# expect STATUS TEXT CALL...
expect() {
  local status=0 output
  output=$("$calls" "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] && return
  echo "line ${BASH_LINENO[0]}: expected $1 and \"$2\", got $status and: $output"
  exit 1
}

echo "Only a missing device leads to the simulator"
ln -sf "$bare" "$system/libcuda.so.1"
CU_INIT_RESULT=100 expect 0 "ran on sim" ptx
CU_INIT_RESULT=100 MGPU_BACKEND=cuda expect 69 "error 100" ptx
CU_INIT_RESULT=803 expect 69 "cuInit failed with error 803" stream
CU_INIT_RESULT=803 MGPU_BACKEND=sim expect 0 "ran on sim" stream
expect 69 "too old or not a driver: it lacks cu" stream

echo "The toolkit's stub is no driver, but may hide one"
if [[ -e /dev/nvidiactl ]]; then
  CU_INIT_RESULT=34 expect 69 "stub" ptx
else
  CU_INIT_RESULT=34 expect 0 "ran on sim" ptx
fi

echo "A library that cannot be loaded is a broken driver"
rm "$system/libcuda.so.1"
touch "$system/libcuda.so.1"
expect 69 "libcuda.so.1 cannot be loaded" stream

echo "A module goes to its own vendor's GPU, or to none"
ln -sf "$cuda" "$system/libcuda.so.1"
ln -sf "$hip" "$system/libamdhip64.so.7"
expect 0 "ran on cuda" ptx
MGPU_CHECK=error expect 66 "hipModuleLoadData" amd
expect 69 "Set MGPU_BACKEND to hip" stream amd
MGPU_CHECK=warn expect 69 "Set MGPU_BACKEND to cuda or sim" amd ptx

echo "ROCM_PATH wins over the system's library"
export MGPU_BACKEND=hip ROCM_PATH=$rocm
expect 0 "ran on hip" stream
ln -sf "$bare" "$rocm/lib/libamdhip64.so.6"
expect 69 "$rocm/lib/libamdhip64.so.6 is too old" stream
MGPU_BACKEND=auto expect 69 "is too old" amd
