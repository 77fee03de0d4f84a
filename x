#!/usr/bin/env bash
# Sets up, builds, tests, runs and packages Weft.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
dist=$root/target/dist
venv=$root/target/venv
# shellcheck source=packaging/toolchain.sh
source "$root/packaging/toolchain.sh"
# Empty unless --arch is given.
arch=

BUILD_PACKAGES=(g++ llvm-22-dev clang-22 libclang-22-dev liblld-22-dev libpolly-22-dev libzstd-dev zlib1g-dev
  ocl-icd-libopencl1 ocl-icd-opencl-dev)
TEST_PACKAGES=(bubblewrap gdb lintian opencl-clhpp-headers openmpi-bin shellcheck)

usage() {
  cat <<'END'
usage: ./x COMMAND

  run                      build, and run the example
  run PROGRAM [ARGS...]    build, and run any OpenCL program on Weft
  build                    leave a ready tree in target/dist
  build --dev [CRATE...]   the same without optimisation, for a quick edit cycle
  test                     check formatting and lints, then run every test
  package [KIND...]        leave a wheel, a deb and a tarball in target/packages

build, test and package take --arch x86_64 or --arch aarch64 first. The tree is then
target/dist-ARCH, runs on glibc 2.28 or later, and is tested under emulation if it is foreign.

Each first installs what it misses.
END
}

fail() {
  echo "x: $*" >&2
  exit 1
}

install_packages() {
  # Elsewhere the user provides them, and the build names what it cannot find.
  command -v dpkg-query >/dev/null || return 0
  local missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  # One unreachable source should not stop an installation from the others.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Takes pip's arguments.
install_python_packages() {
  install_packages python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# Replacing a file, not writing into it, leaves running programs alone.
place() {
  mkdir -p "$(dirname "$2")"
  [[ $1 -ef $2 ]] || ln -f "$1" "$2" 2>/dev/null || cp --remove-destination --preserve=timestamps "$1" "$2"
}

register() {
  mkdir -p "$1/etc/OpenCL/vendors"
  rm -f "$1/etc/OpenCL/vendors/weft.icd"
  echo "$1/lib/libweft.so" >"$1/etc/OpenCL/vendors/weft.icd"
}

# shellcheck disable=SC2120  # The last lines of this file pass its arguments.
build() {
  command -v cargo >/dev/null || fail "cargo is missing: install Rust from https://rustup.rs"
  install_packages "${BUILD_PACKAGES[@]}"
  local built=$target/release flags=(--release)
  if [[ ${1:-} == --dev ]]; then
    shift
    built=$target/debug flags=("${@/#/--package=}")
  elif (($#)); then
    fail "build does not take $1"
  fi
  if [[ $arch ]]; then
    use_toolchain "$arch"
    built=$target/$arch-unknown-linux-gnu/${built##*/} flags+=(--target "$arch-unknown-linux-gnu")
  fi
  (cd "$root" && cargo build --target-dir "$target" "${flags[@]}")
  for program in weft weft-compiler; do
    [[ ! -e $built/$program ]] || place "$built/$program" "$dist/bin/$program"
  done
  [[ ! -e $built/libweft.so ]] || place "$built/libweft.so" "$dist/lib/libweft.so"
  [[ ! -e $built/libweft_cuda_mock.so ]] || place "$built/libweft_cuda_mock.so" "$dist/test/libweft_cuda_mock.so"
  register "$dist"
}

run() {
  build
  if (($# == 0)); then
    cc -O2 -Wall -Wextra "$root/examples/tree_sum.c" -lOpenCL -o "$root/target/tree_sum"
    set -- "$root/target/tree_sum"
  fi
  exec "$dist/bin/weft" run -- "$@"
}

package() {
  (($#)) || set -- wheel deb tarball
  for kind in "$@"; do
    [[ $kind =~ ^(wheel|deb|tarball)$ ]] || fail "the kinds of package are wheel, deb and tarball, not $kind"
  done
  [[ $arch ]] || choose_architecture "$(uname -m)"
  build
  install_packages xz-utils
  install_python_packages -r "$root/packaging/requirements.txt"
  WEFT_DIST=$dist "$venv/bin/python" "$root/packaging/package.py" "$@"
}

test_all() {
  cd "$root"
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  install_python_packages -r tests/requirements.txt
  PATH=$venv/bin:$(echo "$venv"/lib/python*/site-packages/nvidia/cuda_nvcc/bin):$PATH
  cargo fmt --check
  shellcheck x .ci/run packaging/toolchain.sh tests/emulate
  ruff format --check --quiet
  ruff check --quiet
  mypy
  cargo clippy --locked --all-targets -- -D warnings
  build
  export OCL_ICD_VENDORS=$dist/etc/OpenCL/vendors/
  unset OCL_ICD_FILENAMES
  export WEFT_VERIFY=1
  cargo test --release --no-fail-fast
  cargo test -p weft-runtime -p weft-cpu --features weft-cpu/model --lib model::
  pytest
}

test_emulated() {
  cd "$root"
  once "$toolchain/qemu" unpack_debian "$(uname -m)" "$toolchain/qemu" qemu-user-static
  install_python_packages pytest
  ./x build
  build
  # Emulated, LLVM is too slow for most tests. This tree has the host's compiler, which writes the same code.
  local mixed=$dist-mixed
  rm -rf "$mixed"
  cp -al "$dist" "$mixed"
  place "$root/target/dist/bin/weft-compiler" "$mixed/bin/weft-compiler"
  register "$mixed"
  tests/emulate "$arch" cargo test --target "$arch-unknown-linux-gnu" --lib -p weft-system -p weft-runtime
  WEFT_DIST=$mixed WEFT_VERIFY=1 tests/emulate "$arch" "$venv/bin/pytest" tests/emulated.py "$@"
}

choose_architecture() {
  [[ $1 =~ ^(x86_64|aarch64)$ ]] || fail "the architectures are x86_64 and aarch64, not '$1'"
  arch=$1 dist=$root/target/dist-$1
}

if [[ ${1:-} =~ ^(build|test|package)$ && ${2:-} == --arch ]]; then
  choose_architecture "${3:-}"
  set -- "$1" "${@:4}"
fi
case ${1:-help} in
  build | run | package) "$@" ;;
  test)
    if [[ $arch && $arch != "$(uname -m)" ]]; then
      test_emulated "${@:2}"
    else
      arch='' dist=$root/target/dist test_all
    fi
    ;;
  help | -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
