# shellcheck shell=bash
# What ./dev installs. Each setup_* function is quick and silent when nothing is
# missing. setup_build sets $bazel, and setup_format sets $buildifier.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/mgpu
bazel_version=$(<"${root:?}/.bazelversion")

say() { echo "dev: $*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Runs an installer, and shows its output only if it fails.
quietly() {
  local log status=0
  log=$(mktemp)
  "$@" >"$log" 2>&1 </dev/null || status=$?
  if ((status != 0)); then tail -n 30 "$log" >&2; fi
  rm -f "$log"
  return "$status"
}

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

install_packages() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ! have apt-get; then
    say "this is not Debian, so install the equivalents of these yourself: ${missing[*]}"
    return 0
  fi
  say "installing from Debian: ${missing[*]}"
  if ((EUID != 0)); then
    have sudo || die "that needs root or sudo"
    sudo -v
    apt=(sudo "${apt[@]}")
  fi
  # One unreachable source fails the update, yet the others may have it all.
  [[ -n ${apt_is_updated-} ]] || quietly "${apt[@]}" update || true
  apt_is_updated=1
  quietly "${apt[@]}" install -y --no-install-recommends --no-remove "${missing[@]}"
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# Makes the environment $cache/$1 with the other arguments as its packages.
install_from_conda() {
  local prefix=$cache/$1
  shift
  say "installing from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  quietly "$(conda_client)" create -y -p "$prefix" --override-channels -c conda-forge "$@"
}

# Installs one of the Bazel project's own packages, with its program under $cache/npm.
install_from_npm() {
  have npm || install_packages npm
  say "installing from npm into $cache/npm: $1"
  quietly npm install --prefix "$cache/npm" "$1"
}

# Bazelisk qualifies too, since it reads .bazelversion.
is_usable_bazel() {
  [[ $(cd "$root" && "$1" --version 2>/dev/null) == "bazel ${bazel_version%%.*}."* ]]
}

install_conda_bazel() {
  local prefix=$cache/bazel
  [[ -x $prefix/bin/bazel-real ]] || install_from_conda bazel "bazel=$bazel_version"
  # conda-forge's own launcher splits arguments at spaces. Its helper programs
  # find their libraries only from this output root.
  mkdir -p "$cache/bin"
  cat >"$cache/bin/bazel" <<LAUNCHER
#!/usr/bin/env bash
prefix=$(printf %q "$prefix")
[[ \$* != --version ]] || exec "\$prefix/bin/bazel-real" --version
JAVA_HOME=\$prefix/lib/jvm exec "\$prefix/bin/bazel-real" --output_user_root="\$prefix/share/bazel" "\$@"
LAUNCHER
  chmod +x "$cache/bin/bazel"
  bazel=$cache/bin/bazel
}

# Makes plain `bazel` work, without replacing anything.
offer_bazel_on_path() {
  local directory=/usr/local/bin
  [[ -w $directory ]] || directory=$HOME/.local/bin
  if have bazel || [[ -e $directory/bazel ]]; then return 0; fi
  mkdir -p "$directory"
  ln -sf "$bazel" "$directory/bazel"
  say "linked $directory/bazel"
  have bazel || say "add $directory to PATH to call bazel yourself"
}

find_bazel() {
  for bazel in bazel bazelisk "$cache/bin/bazel"; do
    if is_usable_bazel "$bazel"; then return 0; fi
  done
  if conda_client >/dev/null; then
    install_conda_bazel
  else
    bazel=$cache/npm/node_modules/.bin/bazelisk
    [[ -x $bazel ]] || install_from_npm @bazel/bazelisk
  fi
  is_usable_bazel "$bazel" || die "$bazel does not start Bazel $bazel_version; run it to see why"
}

# These only add backends, so a failure is not the end. The places are those of
# third_party/vendor_headers.bzl.
install_vendor_headers() {
  if [[ ! -e ${ROCM_PATH:-/opt/rocm}/include/hip ]]; then
    install_packages libamdhip64-dev || say "without HIP's headers, the HIP backend is left out"
  fi
  local directory
  for directory in "${CUDA_HOME-}" "${CUDA_PATH-}" /usr/local/cuda "$cache/cuda/targets/x86_64-linux" /usr; do
    if grep -qs cuTensorMapEncodeTiled "$directory/include/cuda.h"; then return 0; fi
  done
  if ! conda_client >/dev/null || ! install_from_conda cuda cuda-cudart-dev_linux-64; then
    say "without CUDA's headers, the CUDA backend is left out"
  fi
}

# Debian's packages, by what needs them.
build_packages=(
  g++ binutils bazel-rules-cc bazel-skylib
  libcli11-dev libexpected-dev libfmt-dev liblz4-dev libzstd-dev nlohmann-json3-dev
)
mlir_packages=(mlir-22-tools libmlir-22 llvm-22)
old_mlir_packages=(mlir-19-tools llvm-19)
conformance_packages=(libgmock-dev libgtest-dev)
format_packages=(git clang-format-22)
lint_packages=("${conformance_packages[@]}" "${format_packages[@]}" libbenchmark-dev clang-22 clang-tidy-22 shellcheck)
test_packages=(
  "${mlir_packages[@]}" "${old_mlir_packages[@]}" "${conformance_packages[@]}"
  libbenchmark-dev libmlir-22-dev clang-22 libclang-rt-22-dev llvm-22-tools
  git python3 cmake make pkgconf gdb jq chromium
)

# Bazel, a compiler and the libraries, and the packages named.
setup_build() {
  install_packages "${build_packages[@]}" "$@"
  find_bazel
  if [[ $bazel == /* ]]; then offer_bazel_on_path; fi
}

# Whether a flag of `mgpu run`, or else its variable, has a value that matches.
# Usage: asks_for FLAG VARIABLE PATTERN ARGUMENT...
asks_for() {
  local flag=$1 value=${!2-} pattern=$3
  shift 3
  while (($# > 0)) && [[ $1 != -- ]]; do
    case $1 in
      "$flag") value=${2-} ;;
      "$flag"=*) value=${1#*=} ;;
    esac
    shift
  done
  [[ ${value,,} =~ $pattern ]]
}

# Takes the arguments of `mgpu run`.
setup_run() {
  local packages=("${mlir_packages[@]}")
  if asks_for --mlir MGPU_MLIR '^19$' "$@"; then packages+=("${old_mlir_packages[@]}"); fi
  if [[ " $* " == *" --gdb "* ]]; then packages+=(gdb); fi
  setup_build "${packages[@]}"
  if asks_for --backend MGPU_BACKEND 'auto|cuda|hip' "$@"; then install_vendor_headers; fi
}

# Takes the packages that are needed beside the release's own.
setup_release() {
  setup_build "${conformance_packages[@]}" "$@"
  install_vendor_headers
}

setup_test() {
  setup_build "${test_packages[@]}"
  install_vendor_headers
}

setup_lint() {
  setup_build "${lint_packages[@]}"
  install_vendor_headers
  setup_format
}

setup_format() {
  install_packages "${format_packages[@]}"
  for buildifier in buildifier "$cache/buildifier/bin/buildifier" "$cache/npm/node_modules/.bin/buildifier"; do
    if have "$buildifier"; then return 0; fi
  done
  if conda_client >/dev/null; then
    buildifier=$cache/buildifier/bin/buildifier
    install_from_conda buildifier buildifier=8
  else
    install_from_npm @bazel/buildifier@8
  fi
}
