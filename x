#!/usr/bin/env bash
# Sets up, builds, tests and runs Weft. `./x help` lists the commands.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
dist=$root/target/dist

PACKAGES=(g++ llvm-22-dev clang-22 libclang-22-dev liblld-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libclc-22
  ocl-icd-libopencl1 ocl-icd-opencl-dev)

install_packages() {
  local missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# A hard link is as good as a copy, and replacing it leaves running programs alone.
place() {
  mkdir -p "$(dirname "$2")"
  ln -f "$1" "$2"
}

# build [--dev [CRATE...]]: the unoptimised profile, and only some crates, make for a quick edit cycle.
build() {
  install_packages "${PACKAGES[@]}"
  local built=$root/target/release flags=(--release)
  if [[ ${1:-} == --dev ]]; then
    shift
    built=$root/target/debug flags=("${@/#/--package=}")
  fi
  (cd "$root" && cargo build "${flags[@]}")
  for program in weft weft-compiler; do
    [[ ! -e $built/$program ]] || place "$built/$program" "$dist/bin/$program"
  done
  [[ ! -e $built/libweft.so ]] || place "$built/libweft.so" "$dist/lib/libweft.so"
  mkdir -p "$dist/etc/OpenCL/vendors"
  echo "$dist/lib/libweft.so" >"$dist/etc/OpenCL/vendors/weft.icd"
}

test_all() {
  install_packages "${PACKAGES[@]}"
  cd "$root"
  cargo fmt --check
  cargo clippy --all-targets -- -D warnings
  build
  cargo test --release
}

case ${1:-help} in
  build) build "${@:2}" ;;
  test) test_all ;;
  *) echo "usage: ./x build [--dev [CRATE...]] | test" ;;
esac
