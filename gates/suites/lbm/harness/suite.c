#include "rig.h"

static const lk_gate gates[] = {
    LK_GATE(windows_stand_between_synchronisations, LK_ON_MOCK),
    LK_GATE(only_a_and_e_read_in_their_windows, LK_ON_MOCK),
    LK_GATE(a_corrupted_variant_fails, LK_ON_MOCK),
    LK_GATE(an_unhealthy_warm_up_fails, LK_ON_MOCK),
    LK_GATE(an_unhealthy_window_fails, LK_ON_MOCK),
    LK_GATE(a_missed_deadline_fails, LK_ON_MOCK),
    LK_GATE(a_gpu_needs_a_limit_and_to_be_alone, LK_ON_MOCK),
};

LK_SUITE("bench", gates)
