/* The stand-ins against the answers that NVIDIA's libraries gave on a GPU. */
#pragma once

/* The path of a program of fixtures/libraries/. Skips the gate if it could not be built. */
const char *library_program(const char *name);

/* Skips the gate if `message` says that what computes for the stand-ins is absent. */
void skip_without_cpu_libraries(const char *message);

void libraries_answer_as_on_a_gpu(void **state);
void one_wrong_answer_is_caught(void **state);
void a_sum_must_agree_to_its_digits(void **state);
