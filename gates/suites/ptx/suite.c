/* The executor against a real GPU: single instructions, then whole kernels. The gates are few,
 * because a GPU takes longer to make each one's context than to run it. */
#include "gates.h"

#include <lockstep/gate.h>

static const lk_gate gates[] = {
    {"exact_forms_give_gpu_bits", exact_forms_give_gpu_bits, .runs_on = LK_ON_ANY_DEVICE},
    {"approximate_forms_are_close", approximate_forms_are_close, .runs_on = LK_ON_ANY_DEVICE},
    {"altered_forms_are_noticed", altered_forms_are_noticed, .runs_on = LK_ON_MOCK},
    {"every_form_is_measured", every_form_is_measured, .runs_on = LK_ON_HOST},
    {"kernels_give_gpu_bits", kernels_give_gpu_bits, .runs_on = LK_ON_ANY_DEVICE},
    {"altered_inputs_are_noticed", altered_inputs_are_noticed, .runs_on = LK_ON_MOCK},
    {"library_functions_are_close", library_functions_are_close, .runs_on = LK_ON_ANY_DEVICE},
};

LK_SUITE("ptx", gates)
