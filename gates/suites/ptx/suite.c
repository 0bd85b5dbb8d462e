/* The executor against a real GPU: single instructions, then whole kernels. The gates are few,
 * because a GPU takes longer to make each one's context than to run it. */
#include "gates.h"

#include <lockstep/gate.h>

static const lk_gate gates[] = {
    LK_GATE(exact_forms_give_gpu_bits, LK_ON_ANY_DEVICE),
    LK_GATE(approximate_forms_are_close, LK_ON_ANY_DEVICE),
    LK_GATE(altered_forms_are_noticed, LK_ON_MOCK),
    LK_GATE(every_form_is_measured, LK_ON_HOST),
    LK_GATE(kernels_give_gpu_bits, LK_ON_ANY_DEVICE),
    LK_GATE(altered_inputs_are_noticed, LK_ON_MOCK),
    LK_GATE(library_functions_are_close, LK_ON_ANY_DEVICE),
    LK_GATE(inexact_results_are_noticed, LK_ON_HOST),
};

LK_SUITE("ptx", gates)
