#!/bin/sh
# Measures what the shipped gates catch of a solver's kernel mutants.
#
#     tools/mutate_solvers.sh PREFIX lbm|scalar|euler [OPTION of lockstep mutate...]
#
# PREFIX is a build folder or an installation. The gates that compare a device's results run
# one after the other, the quickest first, and a mutant's run ends with the first that fails.
set -eu
prefix=$1 suite=$2
shift 2
case $suite in
lbm)
    gates="altered_values_are_caught late_halo_copy_is_caught
        health_check_finds_the_cell fused_force_may_be_read_after_every_step
        snapshot_resumes_to_the_same_bits device_gives_the_goldens fused_graphs_keep_every_force
        fused_equals_the_oracle_on_seeded_cases.fp32 fused_equals_the_oracle_on_seeded_cases.fp64" ;;
scalar)
    gates="parity_on_the_least_grids unconverged_solve_is_an_error parity_in_viscous_flow
        parity_as_the_flow_and_settings_change parity_in_rough_beds parity_with_every_wall" ;;
euler)
    gates="device_bad_input_is_located device_bad_update_is_located device_tiled_box_equals_dense_box
        device_variants_equal_oracle boxes_with_sides_equal_oracle" ;;
*)
    echo "usage: $0 PREFIX lbm|scalar|euler [OPTION...]" >&2
    exit 2 ;;
esac
# shellcheck disable=SC2016,SC2086 # the inner shell expands its own variables, and gets each gate
exec "$prefix/bin/lockstep" mutate --only kernels "$@" -- \
    sh -c 'for gate; do "$0" "$gate" mock || exit; done' "$prefix/libexec/lockstep/suites/$suite" $gates
