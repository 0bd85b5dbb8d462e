/* The bodies of the suite's gates. */
#pragma once

/* instructions.c */
void exact_forms_give_gpu_bits(void **state);
void approximate_forms_are_close(void **state);
void altered_forms_are_noticed(void **state);

/* coverage.c */
void every_form_is_measured(void **state);

/* kernels.c */
void kernels_give_gpu_bits(void **state);
void altered_inputs_are_noticed(void **state);
void library_functions_are_close(void **state);
void inexact_results_are_noticed(void **state);
