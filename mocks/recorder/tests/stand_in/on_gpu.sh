#!/bin/sh
# Runs a command on the stand-in for a GPU, as in: on_gpu.sh lockstep parity --threads 1 -- ./program
# The mock's runtime holds its lock across the driver's calls, so parity must keep to one thread.
here=$(dirname "$(readlink -f "$0")")
export LOCKSTEP_CUPTI="$here/libcuda.so.1" LD_LIBRARY_PATH="$here"
export LD_PRELOAD="$here/libcuda.so.1 $here/../../lib/lockstep/mock/libcudart.so.13"
export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0
exec "$@"
