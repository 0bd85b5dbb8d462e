/* A difference between two runs, in words. */
#pragma once

#include "measure.h"

#include <lockstep/text.h>

typedef struct {
    const lk_value_history *sides;
    const lk_names *names;
    const lk_diff_plan *plan;
    const char *base_words;
} lk_two_runs;

/* "step/b2", the name that rules see, of an output of the new run. */
void lk_name_output(lk_text *text, const lk_two_runs *runs, const lk_history_step *step,
                    size_t buffer);

/* `distance` is NULL if the values were not seen. */
void lk_describe_difference(lk_text *text, const lk_two_runs *runs, const lk_pairing *pairing,
                            const lk_distance *distance);
