# What the scripts share. Sourcing it moves to the top of the checkout.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034  # The scripts that source this file use it.
BUILD_PACKAGES=(gcc libc6-dev make cmake luajit libluajit-5.1-dev libopenblas-openmp-dev libsleef-dev
  libdnnl-dev luarocks lua5.1 liblua5.1-0-dev dataset-fashion-mnist pkg-config
  zlib1g-dev libzip-dev libedit-dev libpng-dev libjpeg62-turbo-dev libhdf5-dev
  libpcre2-dev libutf8proc-dev libonnx-dev libprotobuf-c-dev protobuf-c-compiler
  g++ libkissfft-dev lua-penlight lua-filesystem lua-cjson gnuplot-nox)

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  [ "${#missing[@]}" -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

has_toolkit() {
  [ -e "${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}/include/nvrtc.h" ]
}

# build NAME [CMAKE OPTION...]: builds everything into build/NAME; cutorch only if there is a CUDA Toolkit.
build() {
  local folder=build/$1
  shift
  need_packages "${BUILD_PACKAGES[@]}" libopenmpi-dev openmpi-bin
  # A cache from before the checkout moved would stop CMake.
  grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" "$folder/CMakeCache.txt" || rm -rf "$folder"
  echo "Building in $folder"
  cmake -S . -B "$folder" -DTH_TESTS=ON -DTH_WERROR="${RELIGHT_WERROR:-OFF}" -DTH_MPI=ON -DTH_CUDA="$(has_toolkit && echo ON || echo OFF)" \
    -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" >/dev/null
  cmake --build "$folder" --parallel "$(nproc)"
}

# What root builds in someone else's checkout must not stop their next run.
return_build_to_owner() {
  if [ "$(id -u)" -eq 0 ] && [ ! -O . ]; then chown -R --reference=. build; fi
}
mkdir -p build
trap return_build_to_owner EXIT
