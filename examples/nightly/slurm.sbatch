#!/usr/bin/env bash
#SBATCH --time=00:30:00
#SBATCH --cpus-per-task=8
#
# A nightly run on Slurm. Start it with `bash slurm.sbatch` on a shared file system: it submits
# itself as two arrays of shards, a timing job, and a report that waits for them however they end.
set -euo pipefail

export SHARDS=${SHARDS:-4}
if (($#)); then
    exec "$@" ${SLURM_ARRAY_TASK_ID:+"$SLURM_ARRAY_TASK_ID/$SHARDS"}
fi

# A folder for each run, so that an older result cannot stand in for one that is missing.
export RESULTS=${RESULTS:-$PWD/nightly-$(date +%Y%m%d-%H%M%S)}
export HISTORY=${HISTORY:-$PWD/history} # lasts from night to night
mkdir "$RESULTS"
script=$(readlink -f "$0")
read -ra on_gpu <<<"${GPU_OPTIONS:---gpus=1}"

# submit JOB [SBATCH_OPTION...] prints the job's number.
submit() {
    sbatch --parsable --export=ALL --job-name="lockstep-$1" --output="$RESULTS/$1-%j.log" "${@:2}" \
        "$script" "$(dirname "$script")/job.sh" "$1" | cut -d ';' -f 1
}

mock=$(submit mock --array="1-$SHARDS")
gpu=$(submit gpu --array="1-$SHARDS" "${on_gpu[@]}")
timing=$(submit timing --exclusive "${on_gpu[@]}")
report=$(submit report --dependency="afterany:$mock:$gpu:$timing")
echo "Job $report will write $RESULTS/report/report.html"
