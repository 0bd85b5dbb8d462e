# shellcheck shell=bash
# Functions that provide what the build needs, shared by ./run and .ci/run. Messages go to standard
# error, so that a command's own output stays clean.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

say() { printf '%s\n' "$*" >&2; }

# Exit 3 is Lockstep's "cannot be judged here".
give_up() {
    say "$*"
    exit 3
}

# Runs a step with its output in the file $1, which is shown only if the step fails.
logged() {
    local log=$1
    shift
    mkdir -p "$(dirname "$log")"
    "$@" >"$log" 2>&1 && return
    tail -n 60 "$log" >&2
    give_up "Failed: $* (the whole output is in $log)"
}

is_present() {
    case $1 in
    module) pkg-config --exists "$2" ;;
    header) printf '#include <%s>\n' "$2" | "${CC:-cc}" -E - ;;
    command) command -v "$2" ;;
    python) python3 -c "import $2" ;;
    esac >/dev/null 2>&1
}

# require LOG KIND:NAME:PACKAGE... installs the Debian package of each thing that is absent. Things
# are looked for by what they provide, so a cluster's modules serve as well as packages.
require() {
    local log=$1 need kind name package missing=()
    shift
    for need; do
        IFS=: read -r kind name package <<<"$need"
        is_present "$kind" "$name" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    command -v apt-get >/dev/null ||
        give_up "Install this system's equivalent of these Debian packages: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    if ((EUID != 0)); then
        sudo -n true 2>/dev/null ||
            give_up "Packages are missing. Install them with:
    sudo apt-get update && sudo apt-get install -y --no-install-recommends ${missing[*]}"
        apt=(sudo -n "${apt[@]}")
    fi
    say "Installing ${missing[*]}"
    logged "$log" "${apt[@]}" update
    logged "$log" "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

require_build_packages() {
    require "$1/packages.log" command:cc:gcc command:c++:g++ command:cmake:cmake \
        command:ninja:ninja-build command:pkg-config:pkg-config \
        module:cmocka:libcmocka-dev module:jansson:libjansson-dev module:zlib:zlib1g-dev \
        module:libzip:libzip-dev module:libpng:libpng-dev module:libzstd:libzstd-dev \
        module:liblz4:liblz4-dev module:libelf:libelf-dev module:libdw:libdw-dev \
        module:expat:libexpat1-dev module:liblzma:liblzma-dev module:libdeflate:libdeflate-dev \
        header:csv.h:libcsv-dev header:kissfft/kiss_fft.h:libkissfft-dev \
        module:openblas:libopenblas-dev module:lapacke:liblapacke-dev
}

require_test_packages() {
    require "$1/packages.log" command:git:git command:xmllint:libxml2-utils command:mandoc:mandoc \
        command:python3:python3 module:hdf5:libhdf5-dev
}

# CUDA 12.9 or 13 serves if it can compile here: before 13.2, none can against glibc 2.42 or later.
is_usable_nvcc() {
    [[ $("$1" --version 2>/dev/null) =~ release\ (12\.9|13\.) ]] &&
        "$1" -x cu -ptx -arch=compute_75 -o /dev/null /dev/null >/dev/null 2>&1
}

# NVIDIA publishes its compiler as Python wheels, which need neither root nor a driver. A later
# one than this would write PTX that fewer drivers take.
fetch_cuda() {
    local build=$1 partial=$1/cuda.partial
    require "$build/packages.log" python:pip:python3-pip
    say "No CUDA compiler works here: fetching NVIDIA's into $build/cuda"
    rm -rf "$partial" "$build/cuda"
    logged "$build/cuda.log" python3 -m pip install --no-deps --only-binary=:all: \
        --target "$partial" nvidia-{cuda-{nvcc,crt,runtime,cccl,cupti,profiler-api},nvvm,nvtx}==13.2.86
    # Wheels cannot hold the links that a toolkit has.
    ln -s libcudart.so.13 "$partial/nvidia/cu13/lib/libcudart.so"
    ln -s lib "$partial/nvidia/cu13/lib64"
    mv "$partial/nvidia/cu13" "$build/cuda"
    rm -rf "$partial"
}

# Prints the path of a CUDA compiler, which is fetched into the folder $1 if there is none.
find_nvcc() {
    local nvcc
    for nvcc in "${CUDACXX:-}" "$(command -v nvcc)" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" \
        "$1/cuda/bin/nvcc"; do
        is_usable_nvcc "$nvcc" && command -v "$nvcc" && return
    done
    fetch_cuda "$1"
    printf '%s\n' "$1/cuda/bin/nvcc"
}

# Prints the folder of the toolkit that goes with find_nvcc.
cuda_root() {
    local nvcc
    nvcc=$(find_nvcc "$1") || exit
    dirname "$(dirname "$(readlink -f "$nvcc")")"
}

# configure_tree FOLDER [OPTION...] prepares a build folder, if it is new, and sets these options.
configure_tree() {
    local tree=$1 options=("${@:2}") cuda
    if [[ ! -f $tree/build.ninja && ! -f $tree/Makefile ]]; then
        require_build_packages "$tree"
        cuda=$(cuda_root "$root/build") || exit
        rm -rf "$tree/CMakeCache.txt" "$tree/CMakeFiles"
        options+=(-G Ninja "-DCUDAToolkit_ROOT=$cuda")
        say "Building Lockstep in $tree; the first time takes a few minutes"
    fi
    ((${#options[@]} == 0)) || logged "$tree/configure.log" cmake -S "$root" -B "$tree" "${options[@]}"
}
