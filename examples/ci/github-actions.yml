# A workflow for a project that tests with mgpu; copy it to .github/workflows/.
# The repository variable MGPU_TARBALL is the address of what `./dev package` wrote.

name: GPU tests

on: [push, pull_request]

jobs:
  # Any runner: the simulator checks each test for races and memory bugs.
  simulator:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install MLIR
        run: |
          apt-get update
          apt-get install -y --no-install-recommends binutils ca-certificates curl git \
            liblz4-1 libmlir-22-dev llvm-22 llvm-22-tools mlir-22-tools
      - uses: actions/checkout@v4
      - name: Unpack mgpu
        env:
          TARBALL: ${{ vars.MGPU_TARBALL }}
        run: curl -fsSL "$TARBALL" | tar -xz --strip-components=1 -C /usr/local
      - name: Test
        run: mgpu run --stand-ins --report=findings.jsonl -- lit-22 -v test
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: findings.jsonl

  # A runner with an NVIDIA GPU, MLIR, the CUDA Toolkit and mgpu. It takes only what
  # has passed above, and fails without its GPU. `gpu` is the label that you gave the runner.
  gpu:
    needs: simulator
    if: github.event_name == 'push'
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
      - name: Test
        run: mgpu run --backend=cuda -- lit-22 -v test
