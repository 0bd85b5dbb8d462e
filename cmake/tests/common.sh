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

# follow TUTORIAL LEAST runs its shell blocks in order, of which there must be so many, and checks that
# each prints the lines of the text block after it. "..." in such a line stands for anything.
follow() {
    # The blocks before the comment "tested from here" install Lockstep, which has been done.
    awk '/tested from here/ { on = 1 }
         /^```/ && file { file = ""; next }
         on && /^```sh/ { file = sprintf("block%02d.sh", ++n); next }
         on && /^```text/ { file = sprintf("block%02d.text", n); next }
         file { print > file }' "$1"
    blocks=("$scratch"/block*.sh)
    ((${#blocks[@]} >= $2)) || fail "the tutorial has only ${#blocks[@]} shell blocks"
    for block in "${blocks[@]}"; do
        set +e
        # shellcheck source=/dev/null
        source "$block" >"$scratch/said" 2>&1
        set -e
        [[ -f ${block%.sh}.text ]] || fail "the tutorial does not say what this prints: $(<"$block")"
        while read -r line; do
            said "$(sed -E 's/\.\.\./\x01/g; s/[][(){}.*+?^$|\\]/\\&/g; s/ *\x01 */.*/g; s/ +/ +/g' <<<"$line")"
        done <"${block%.sh}.text"
    done
}
