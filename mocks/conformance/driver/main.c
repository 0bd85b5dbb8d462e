/* Usage: driver_probe [GROUP...]. With no group, all are run. */
#include "probe.h"

/* The first two, and the last three, leave their processes unusable. */
static const probe_group groups[] = {
    {"before-init", probe_before_init},
    {"contexts", probe_contexts},
    {"devices", probe_devices},
    {"entry-points", probe_entry_points},
    {"fork", probe_fork},
    {"allocation", probe_allocation},
    {"host-memory", probe_host_memory},
    {"pointers", probe_pointers},
    {"copies", probe_copies},
    {"pitched-copies", probe_pitched_copies},
    {"arrays", probe_arrays},
    {"array-waits", probe_array_waits},
    {"pools", probe_pools},
    {"modules", probe_modules},
    {"libraries", probe_libraries},
    {"launches", probe_launches},
    {"hopper-limits", probe_hopper_limits},
    {"streams", probe_streams},
    {"events", probe_events},
    {"host-functions", probe_host_functions},
    {"blocking-calls", probe_blocking_calls},
    {"returning-calls", probe_returning_calls},
    {"ordered-work", probe_ordered_work},
    {"ordered-contexts", probe_ordered_contexts},
    {"graphs", probe_graphs},
    {"graph-updates", probe_graph_updates},
    {"graph-memory", probe_graph_memory},
    {"capture", probe_capture},
    {"capture-violations", probe_capture_violations},
    {"capture-modes", probe_capture_modes},
    {"virtual-memory", probe_virtual_memory},
    {"sharing", probe_sharing},
    {"synchronous-transfers", probe_synchronous_transfers},
    {"foreign-address", probe_foreign_address},
    {"misaligned-address", probe_misaligned_address},
    {"illegal-address", probe_illegal_address},
    {"trap", probe_trap},
};

static bool is_usable(void)
{
    return cuCtxSynchronize() == CUDA_SUCCESS;
}

int main(int argc, char **argv)
{
    (void)argc;
    return probe_main(groups, sizeof groups / sizeof *groups, is_usable, argv);
}
