#!/usr/bin/env bash
# The jobs of a nightly run, the same under any scheduler.
#
#   job.sh mock [I/N]   every gate on the mock driver; needs no GPU
#   job.sh gpu [I/N]    every gate on a GPU
#   job.sh timing       a benchmark on a GPU, validated and compared with the baseline
#   job.sh report       one verdict, report.html and summary.md from all three
#   job.sh baseline     makes the timings just measured the baseline
set -euo pipefail

results=${RESULTS:-results}
baseline=${BASELINE:-baseline/timing.json}
threshold=${THRESHOLD:-5}
read -ra gates <<<"${GATES:-}" # options of `lockstep gates`, such as --from build/my_gates
read -ra bench <<<"${BENCH:-lbm --device gpu --repeats 7}"

run_gates() {
    local shard=${2:-1/1}
    lockstep gates "${gates[@]}" --device "$1" --shard "$shard" --out "$results/$1/${shard%/*}"
}

# Every step runs whatever the others gave, so that the report has all that could be learnt.
run_timing() {
    local out=$results/timing events worst=0
    rm -rf "$out"
    lockstep bench "${bench[@]}" --max-wall-seconds 900 --out "$out/bench" \
        --kernel-table "$out/kernels.csv" || return
    events=$(lockstep bench "${bench[@]}" --plan | grep -c '"repeat":')
    lockstep timing check "$out/bench/timeline.csv" --events "$events" --strict \
        --out "$out/check" || worst=$?
    lockstep profile show "$out/kernels.csv" --out "$out/kernels" || worst=$?
    lockstep timing compare "$baseline" "$out/bench/timing.json" --threshold "$threshold" \
        --out "$out/compare" || worst=$?
    return "$worst"
}

# Each part is named, so that one that never ran is noticed.
run_report() {
    lockstep report "$results"/{mock,gpu} "$results"/timing/{bench,check,kernels,compare} \
        --out "$results/report"
}

case ${1:-} in
mock | gpu) run_gates "$@" ;;
timing) run_timing ;;
report) run_report ;;
baseline) install -vDm 644 "$results/timing/bench/timing.json" "$baseline" ;;
*)
    sed -n 's/^#   /usage: /p' "$0" >&2
    exit 2
    ;;
esac
