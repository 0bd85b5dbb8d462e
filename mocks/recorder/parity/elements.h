/* The elements in which the GPU's results differ from those of the plain run on the CPU. */
#pragma once

#include "recorder/parity/replay.h"
#include "recorder/parity/survey.h"

#include <lockstep/array.h>

typedef struct {
    lk_gpu_buffer *buffer;
    uint64_t offset, cpu, gpu; /* the last two are bits */
    lk_dtype type;
    unsigned char stored; /* a bit for each of its bytes that the CPU stores */
    bool is_sum;          /* it does so by atomic operations */
} lk_element;

typedef struct {
    LK_LIST(lk_element) all;
    bool is_cut_short;
    bool holds_addresses; /* of the executor's own, as for functions and from malloc */
    /* One that has changed although the CPU never touches it, and one that has changed beside the
     * CPU's stores, but is open to other threads or processes. Either may be NULL. */
    const lk_gpu_buffer *untouched, *shared;
} lk_elements;

/* Compares, now that the GPU has run the launch, and undoes the plain run.
 * False if the GPU's memory cannot be read. Either way, free `all`. */
bool lk_elements_find(lk_replay *replay, const lk_survey *survey, lk_elements *found);

double lk_element_value(lk_dtype type, uint64_t bits);

/* Whether both values are finite and of a floating-point type; and their distance in ULP. */
bool lk_element_has_ulp(const lk_element *element);
uint64_t lk_element_distance(const lk_element *element);

/* Its bits in the run that has just ended. */
uint64_t lk_element_now(const lk_element *element);

/* Appends its place, both values with their bits, and the line that stores it. */
void lk_element_describe(lk_replay *replay, const lk_element *element, lk_text *words);

static inline bool lk_element_is_real(const lk_element *element)
{
    return element->type <= LK_FLOAT64;
}
