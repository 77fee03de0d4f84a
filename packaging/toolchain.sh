# shellcheck shell=bash
# The part of `x` that prepares a build for a named architecture, whose programs run on an old C library.
#
# The LLVM is Debian's, as in every other build. Only the link differs: it takes the old glibc, and `old_glibc.c` adds
# the few functions that it lacks. All that is fetched lies under target/toolchain, and nothing foreign is installed.

OLDEST_GLIBC=2.28
# What a foreign program is compiled and linked with, and what it loads under emulation.
FOREIGN_PACKAGES=(libc6 libc6-dev linux-libc-dev libgcc-s1 libgcc-12-dev libstdc++6 libstdc++-12-dev zlib1g zlib1g-dev
  libzstd-dev llvm-22-dev libclang-22-dev liblld-22 liblld-22-dev ocl-icd-libopencl1 ocl-icd-opencl-dev
  opencl-c-headers)
declare -A DEBIAN_NAMES=([x86_64]=amd64 [aarch64]=arm64)
declare -A CONDA_NAMES=([x86_64]=linux-64 [aarch64]=linux-aarch64)
toolchain=${root:?}/target/toolchain

# unpack_debian ARCHITECTURE DIRECTORY PACKAGE...
unpack_debian() (
  local name=${DEBIAN_NAMES[$1]} directory=$2 work package
  shift 2
  echo "Unpacking $* for $name" >&2
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$directory" "$work/lists/partial"
  cd "$work" || exit
  local apt=(apt-get -qq -o "APT::Architecture=$name" -o "APT::Architectures=$name" -o "Dir::State::Lists=$work/lists"
    -o "Dir::Cache=$work" -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true
  "${apt[@]}" download "$@" >&2
  for package in ./*.deb; do
    dpkg-deb --extract "$package" "$directory"
  done
  # An absolute link would lead to the host's files.
  find "$directory" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$directory$(readlink "$link")" "$link"
  done
)

# once DIRECTORY COMMAND...: fills the directory, unless the same command has done so to its end.
once() {
  local directory=$1
  shift
  [[ -f $directory.done && $(<"$directory.done") == "$*" ]] && return
  rm -rf "$directory" "$directory.done"
  "$@"
  echo "$*" >"$directory.done"
}

# fetch_conda DIRECTORY PACKAGE...
fetch_conda() {
  install_python_packages -r "$root/packaging/requirements.txt"
  "${venv:?}/bin/python" "$root/packaging/fetch_conda.py" "$@"
}

# fetch_rust ARCHITECTURE DIRECTORY. Debian's compiler comes with its library, since no other compiler can read that.
fetch_rust() {
  unpack_debian "$(uname -m)" "$2" rustc-web libstd-rust-web-dev '?name(^libstd-rust-web-[0-9])'
  unpack_debian "$1" "$2" libstd-rust-web-dev
}

# write_script FILE WORD...: a script that runs these words, and then its own arguments.
write_script() {
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
  chmod +x "$1"
}

# Makes Cargo, and the build scripts, build for an architecture.
use_toolchain() {
  local arch=$1 system=
  local tools=$toolchain/$arch cargo_name=${arch}_unknown_linux_gnu
  mkdir -p "$tools"
  if [[ $arch != "$(uname -m)" ]]; then
    system=$tools/debian
    once "$system" unpack_debian "$arch" "$system" "${FOREIGN_PACKAGES[@]}"
    once "$tools/rust" fetch_rust "$arch" "$tools/rust"
    write_script "$tools/rustc" env "LD_LIBRARY_PATH=$tools/rust/usr/lib/$(uname -m)-linux-gnu" \
      "$tools/rust/usr/bin/rustc" --sysroot "$tools/rust/usr"
    export RUSTC=$tools/rustc WEFT_SYSROOT=$system
  fi
  write_script "$tools/cc" clang-22 "--target=$arch-linux-gnu" "--sysroot=$system/"

  once "$tools/conda" fetch_conda "$tools/conda" "sysroot_${CONDA_NAMES[$arch]}=$OLDEST_GLIBC"
  ln -sfn "conda/$arch-conda-linux-gnu/sysroot" "$tools/glibc"
  "$tools/cc" "--sysroot=$tools/glibc" -c -O2 -fPIC -Wall -Wextra -Werror -fvisibility=hidden -ffunction-sections \
    "$root/packaging/old_glibc.c" -o "$tools/old_glibc.o"
  # The old library comes first, so that Debian's directory gives only zlib and Zstandard.
  write_script "$tools/old-glibc-clang" "$tools/cc" -fuse-ld=lld "--sysroot=$tools/glibc" \
    "--gcc-install-dir=$system/usr/lib/gcc/$arch-linux-gnu/12" "-B$tools/glibc/usr/lib64" "-L$tools/glibc/usr/lib64" \
    "-L$system/"{usr/lib,lib}"/$arch-linux-gnu" -Wl,--build-id,--allow-shlib-undefined "$tools/old_glibc.o"
  export "CC_$cargo_name=$tools/cc" "AR_$cargo_name=llvm-ar-22" "CARGO_TARGET_${cargo_name^^}_LINKER=$tools/old-glibc-clang"
}
