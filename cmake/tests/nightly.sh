# shellcheck shell=bash
# The nightly jobs, through the Slurm script and a stand-in sbatch that runs each job at once.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

nightly=$PREFIX/share/lockstep/examples/nightly
mkdir bin
cat >bin/sbatch <<'END'
#!/usr/bin/env bash
tasks=('')
while [[ $1 == --* ]]; do
    [[ $1 != --array=* ]] || mapfile -t tasks < <(seq "${1##*-}")
    [[ $1 != --dependency=* ]] || echo "$1" >dependency
    shift
done
for task in "${tasks[@]}"; do
    SLURM_ARRAY_TASK_ID=$task bash "$@" >>jobs.log 2>&1
    echo "$3${task:+ $task}: $?" >>exits
done
echo "$(wc -l <exits);cluster"
END
chmod +x bin/sbatch

export PATH=$scratch/bin:$PATH CUDA_VISIBLE_DEVICES='' LOCKSTEP_COMMIT=tonight SHARDS=2
export RESULTS=night GATES="--from $BUILD/tests/runner_sample_suite --gate pass* --gate leaks_as*"
export BENCH='lbm --device mock' THRESHOLD=100000

# With no GPU and no baseline, the mock shards pass and nothing else does.
exits 0 bash "$nightly/slurm.sbatch"
holds dependency '^--dependency=afterany:2:4:5$'
diff exits - <<'END' || fail "the jobs ended otherwise: $(<jobs.log)"
mock 1: 0
mock 2: 0
gpu 1: 3
gpu 2: 3
timing: 3
report: 3
END
holds night/report/summary.md 'no GPU'
holds night/report/summary.md 'baseline/timing.json'

# A good night, with the mock's results in place of the GPU's.
exits 0 "$nightly/job.sh" baseline
exits 0 "$nightly/job.sh" timing
rm -r night/gpu
exits 2 "$nightly/job.sh" report
cp -r night/mock night/gpu
exits 0 "$nightly/job.sh" report
holds night/report/report.html 'Timings against the baseline'
holds night/report/report.html 'class="spread"'
holds night/report/report.html 'class="dots"'
holds night/report/report.html '<figcaption>Kernels'
exits 0 xmllint --noout night/report/junit.xml

sed -i -E 's/("wall_seconds": )[0-9][0-9.e+-]*/\11e-9/' baseline/timing.json
exits 1 "$nightly/job.sh" timing
exits 1 "$nightly/job.sh" report
said 'slower'

# A project's own benchmark, in the place of Lockstep's.
timings=$SOURCE/fixtures/benchmarks
own() {
    env BASELINE="$timings/google.base.json" HISTORY=own THRESHOLD=5 OWN_BENCH="$1" "$nightly/job.sh" "$2"
}
cp "$timings"/google.{base,slower}.json .
exits 3 own 'cat google.base.json' timing
said 'add a night'
exits 2 own 'echo crashed' timing
exits 0 own 'cat google.base.json' timing
exits 0 own 'cat google.base.json' report
exits 1 own 'cat google.slower.json' timing
exits 1 own 'cat google.base.json absent.json' timing
exits 2 own cat report
exits 0 own 'cat google.base.json' timing

# Nights of +2% each pass a baseline that follows them, and fail the history until that is accepted.
creep() {
    awk -v night="$1" 'BEGIN { print "name,runtime_s\nsolve," 1.02 ^ night }' >creep.csv
    env BASELINE=creep.csv HISTORY=creeping THRESHOLD=5 OWN_BENCH='cat creep.csv' RESULTS=creep \
        LOCKSTEP_COMMIT="c0de$1" "$nightly/job.sh" timing
}
for night in 0 1 2 3 4; do creep "$night" &>/dev/null || true; done
exits 1 creep 5
said 'drift of .10.4%.*commit c0de5'
echo '{"accepted": [{"benchmark": "solve", "commit": "c0de5"}]}' >baseline/accepted.json
exits 0 creep 6

# A program of the project's own is held to its recorded values and costs.
with_program() {
    env PROGRAM="$BUILD/tests/values_variants plain 5 $1" BASE="'$BUILD/tests/values_variants' plain 5" \
        SCHEDULES=1 RESULTS=own_program "$nightly/job.sh" "${@:2}"
}
exits 0 with_program 0 accept
exits 0 with_program 0 mock 1/2
holds own_program/program/mock/coverage.info 'variants.cu'
exits 1 with_program 3 mock 1/2
said 'launch 7 .react. differs from the base'
exits 3 env PROGRAM=true RESULTS=own_program "$nightly/job.sh" gpu 1/2
holds own_program/program/gpu/parity/result.json 'no GPU'

# Of a node's GPUs, the benchmark gets one.
mkdir spy
# shellcheck disable=SC2016 # the stand-in expands it
printf '#!/bin/sh\necho "sees $CUDA_VISIBLE_DEVICES."; exit 3\n' >spy/lockstep
chmod +x spy/lockstep
exits 3 env PATH="$scratch/spy:$PATH" CUDA_VISIBLE_DEVICES=2,3 RESULTS=spied "$nightly/job.sh" timing
said 'sees 2\.'

# A shard that cannot start is missing, whatever it gave before.
exits 2 env GATES=--no-such-option "$nightly/job.sh" mock 2/2
rm -r night/gpu/2
exits 1 own cat report
said 'shard 2/2'

# A job that is killed does not leave its earlier pass behind.
exits 124 timeout 2 lockstep gates --from "$BUILD/tests/runner_sample_suite" --gate hangs \
    --device mock --out night/mock/1
exits 3 lockstep report night/mock/1 --out killed
said 'has not finished'
mkfifo endless.csv
exits 124 timeout 1 lockstep timing check endless.csv --events 1 --out night/timing/compare
holds night/timing/compare/result.json 'has not finished'
exits 2 lockstep mock --out night/gpu/1 --no-such-option -- true
holds night/gpu/1/result.json 'unknown option'
