# shellcheck shell=bash
# The example builds Lockstep from a git URL, as a part of itself, and its gates pass.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

# A repository of the working tree, so that what is not yet committed is tested too.
git init -q -b main origin
git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
    tar -C "$SOURCE" --null --ignore-failed-read -T - -c | tar -C origin -x
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot

exits 0 cmake -S origin/examples/heat -B build -G Ninja -DLOCKSTEP_URL="file://$scratch/origin" \
    -DCMAKE_C_FLAGS=-O0
exits 0 cmake --build build --parallel "$(nproc)"
exits 0 ctest --test-dir build --output-on-failure
said 'heat.mock .* Passed'
said 'heat/buffers_swap_every_step .* Passed'
said '0 tests failed out of 6$'
