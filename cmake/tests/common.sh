# shellcheck shell=bash
# Shared by the package tests. Each runs in a scratch folder, with the unpacked tarball on its PATH.
set -euo pipefail
: "${PREFIX:?run this through ctest}" "${SOURCE:?}" "${BUILD:?}"
export PATH=$PREFIX/bin:$PATH
unset LOCKSTEP_PREFIX LOCKSTEP_FIXTURES

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

# exits CODE COMMAND... runs the command, keeps its output in ./said and fails on any other code.
exits() {
    local code=0
    "${@:2}" >"$scratch/said" 2>&1 || code=$?
    ((code == $1)) && return
    tail -n 80 "$scratch/said" >&2
    fail "expected exit $1 and got $code from: ${*:2}"
}

# holds FILE PATTERN
holds() {
    grep -qE -- "$2" "$1" && return
    tail -n 80 "$1" | cut -c 1-400 >&2
    fail "expected '$2' in $1"
}

said() { holds "$scratch/said" "$1"; }
