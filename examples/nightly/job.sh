#!/usr/bin/env bash
# The jobs of a nightly run, the same under any scheduler.
#
#   job.sh mock [I/N]   every gate on the mock driver; needs no GPU
#   job.sh gpu [I/N]    every gate on a GPU
#   job.sh timing       a benchmark on a GPU, validated, and held to the baseline and the history
#   job.sh report       one verdict, report.html and summary.md from all three
#   job.sh baseline     makes the timings just measured the baseline
#   job.sh accept       records the trace, the values and the costs of PROGRAM as they are now
set -euo pipefail

results=${RESULTS:-results}
baseline=${BASELINE:-baseline/timing.json}
history=${HISTORY:-history}
accepted=${ACCEPTED:-baseline/accepted.json}
threshold=${THRESHOLD:-5}
read -ra gates <<<"${GATES:-}" # options of `lockstep gates`, such as --from build/my_gates
read -ra bench <<<"${BENCH:-lbm --device gpu --repeats 7}"
read -ra own_bench <<<"${OWN_BENCH:-}" # in its place, a command that prints your own timings
read -ra program <<<"${PROGRAM:-}"     # a test of yours, for the first shard of each device
trace=${TRACE:-baseline/program.trace}
cost=${COST:-baseline/cost.json}

program_on_mock() (
    out=$1 worst=0
    unset CUDA_VISIBLE_DEVICES # which a scheduler sets for real GPUs
    lockstep mock --values --nan --schedules "${SCHEDULES:-4}" --expect "$trace" \
        --cost "$out/cost.json" --coverage "$out/coverage.info" --out "$out/mock" \
        -- "${program[@]}" || worst=$?
    lockstep timing compare "$cost" "$out/cost.json" --out "$out/cost" || worst=$?
    if [[ ${BASE:-} ]]; then
        lockstep diff --base "$BASE" --out "$out/diff" -- "${program[@]}" || worst=$?
    fi
    if [[ ${MIN_SCORE:-} ]]; then
        lockstep mutate --min-score "$MIN_SCORE" --out "$out/mutate" -- "${program[@]}" || worst=$?
    fi
    return "$worst"
)

program_on_gpu() {
    local out=$1 worst=0
    lockstep gpu --required --expect "$trace" --out "$out/trace" -- "${program[@]}" || worst=$?
    lockstep gpu --required --kernel-table "$out/kernels.json" --out "$out/kernels" \
        -- "${program[@]}" || worst=$?
    lockstep parity --required --out "$out/parity" -- "${program[@]}" || worst=$?
    return "$worst"
}

run_gates() {
    local shard=${2:-1/1} worst=0
    local out=$results/$1/${shard%/*} own=$results/program/$1
    if ((${#program[@]} && ${shard%/*} == 1)); then
        rm -rf "$own" && mkdir -p "$own"
        "program_on_$1" "$own" || worst=$?
    fi
    rm -f "$out/result.json" # or a job that cannot start would leave the last night's pass
    lockstep gates "${gates[@]}" --device "$1" --shard "$shard" --out "$out" && return "$worst"
}

# Timings that can be read join the history, under their date and commit.
compare_timings() {
    local tonight=$1/bench/timing.json options=(--threshold "$threshold") status=0 trend=0
    lockstep timing compare "$baseline" "$tonight" "${options[@]}" --out "$1/compare" || status=$?
    lockstep timing compare "$tonight" "$tonight" &>/dev/null || (($? == 3)) || return 2
    local commit=${LOCKSTEP_COMMIT:-$(git rev-parse HEAD 2>/dev/null || echo unknown)}
    install -Dm 644 "$tonight" "$history/$(date -u +%FT%H%M%S.%N)@${commit//\//-}.json"
    [[ ! -e $accepted ]] || options+=(--accepted "$accepted")
    lockstep timing trend "$history" "${options[@]}" --out "$1/trend" || trend=$?
    return $((status == 1 || trend == 0 ? status : trend))
}

# Every step runs whatever the others gave, so that the report has all that could be learnt.
run_timing() {
    local out=$results/timing events worst=0
    rm -rf "$out"
    # A scheduler may grant every GPU of the node, and a benchmark takes exactly one.
    local gpus=${CUDA_VISIBLE_DEVICES-0}
    ((${#own_bench[@]})) || export CUDA_VISIBLE_DEVICES=${gpus%%,*}
    if ((${#own_bench[@]})); then
        mkdir -p "$out/bench"
        "${own_bench[@]}" >"$out/bench/timing.json" && compare_timings "$out"
        return
    fi
    lockstep bench "${bench[@]}" --max-wall-seconds 900 --out "$out/bench" \
        --kernel-table "$out/kernels.csv" || return
    events=$(lockstep bench "${bench[@]}" --plan | grep -c '"repeat":')
    lockstep timing check "$out/bench/timeline.csv" --events "$events" --strict \
        --out "$out/check" || worst=$?
    lockstep profile show "$out/kernels.csv" --out "$out/kernels" || worst=$?
    compare_timings "$out" || worst=$?
    return "$worst"
}

# Each part is named, so that one that never ran is noticed.
run_report() {
    local parts=("$results"/{mock,gpu,timing/{compare,trend}})
    ((${#own_bench[@]})) || parts+=("$results"/timing/{bench,check,kernels})
    ((!${#program[@]})) || parts+=("$results"/program/{mock/{mock,cost},gpu/{trace,kernels,parity}})
    [[ ! ${PROGRAM:+${BASE:-}} ]] || parts+=("$results/program/mock/diff")
    [[ ! ${PROGRAM:+${MIN_SCORE:-}} ]] || parts+=("$results/program/mock/mutate")
    lockstep report "${parts[@]}" --out "$results/report"
}

case ${1:-} in
mock | gpu) run_gates "$@" ;;
timing) run_timing ;;
report) run_report ;;
accept)
    mkdir -p "$(dirname "$trace")" "$(dirname "$cost")"
    env -u CUDA_VISIBLE_DEVICES lockstep mock --values --expect "$trace" --update --cost "$cost" \
        -- "${program[@]}"
    ;;
baseline) install -vDm 644 "$results/timing/bench/timing.json" "$baseline" ;;
*)
    sed -n 's/^#   /usage: /p' "$0" >&2
    exit 2
    ;;
esac
