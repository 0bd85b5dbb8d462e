# shellcheck shell=bash
# Follows docs/tutorial.md.
# shellcheck source=cmake/tests/common.sh
source "$(dirname "$0")/common.sh"

# The tutorial shows a machine with no GPU, so a driver that cannot be loaded hides any real one.
mkdir "$scratch/no-driver"
: >"$scratch/no-driver/libcuda.so.1"
export LOCKSTEP=$PREFIX LD_LIBRARY_PATH=$scratch/no-driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
follow "$PREFIX/share/doc/lockstep/docs/tutorial.md" 6

# The report holds a suite's gates too, and forgets one that is gone.
sed -i 's/"heat_core", 0, 1/"heat_core", 0, 0/' gates.c
exits 0 cmake --build build
exits 8 ctest --test-dir build -R swap
exits 1 lockstep report build/lockstep-results --out report
sed -i 's/^    {"buffers_swap.*/    {"needs_gpu", buffers_swap_every_step, .runs_on = LK_ON_GPU},/' gates.c
exits 0 cmake --build build
exits 0 ctest --test-dir build -R 'needs_gpu|heat.mock'
exits 0 lockstep report build/lockstep-results --out report
holds report/summary.md 'heat/needs_gpu . needs a GPU'

# Where a GPU is required, its absence is no longer a skip, for CTest or for the report.
exits 0 cmake -B build -DLOCKSTEP_REQUIRE_GPU=ON
exits 8 ctest --test-dir build -L gpu --output-on-failure
said 'no GPU'
said '3 tests failed out of 3$'
exits 3 lockstep report build/lockstep-results --out report
