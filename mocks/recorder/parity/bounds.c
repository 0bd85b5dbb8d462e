#include "recorder/parity/bounds.h"

#include <lockstep/random.h>
#include <math.h>

enum {
    MOST_VARIANTS = 40,
    SCHEDULES = 6,
    MARGIN = 2,        /* by which the GPU may go beyond the furthest of the variants */
    MARGIN_OF_SUMS = 4 /* their orders vary no more than the GPU's do */
};

static uint64_t scrambled(uint64_t bits)
{
    return lk_random_next(&(lk_random){bits});
}

static void take_out(lk_elements *found, bool (*accepts)(const lk_element *, const void *),
                     const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < found->all.count; i++)
        if (!accepts(&found->all.items[i], context))
            found->all.items[kept++] = found->all.items[i];
    found->all.count = kept;
}

static bool is_tolerated(const lk_element *element, const void *context)
{
    const lk_kernel_tolerance *tolerance = context;
    const double cpu = lk_element_value(element->type, element->cpu),
                 gpu = lk_element_value(element->type, element->gpu);
    return isfinite(cpu) && isfinite(gpu) &&
           ((lk_element_is_real(element) &&
             (double)lk_element_distance(element) <= tolerance->ulp) ||
            ((tolerance->rtol > 0 || tolerance->atol > 0) &&
             fabs(gpu - cpu) <= tolerance->atol + tolerance->rtol * fabs(cpu)));
}

void lk_accept_tolerated(lk_elements *found, lk_kernel_tolerance tolerance)
{
    take_out(found, is_tolerated, &tolerance);
}

typedef struct {
    lk_elements *found;
    bool sums;
} trial;

/* A value that is not finite permits only its like; and a finite one anything finite, where the
 * plain run has none, as after an exact cancellation. */
static bool is_permitted(const lk_element *element, const void *context)
{
    const bool sums = ((const trial *)context)->sums;
    const double cpu = lk_element_value(element->type, element->cpu),
                 gpu = lk_element_value(element->type, element->gpu),
                 moved = lk_element_value(element->type, lk_element_now(element));
    if (!isfinite(gpu) || !isfinite(moved))
        return gpu == moved || (isnan(gpu) && isnan(moved));
    if (lk_element_now(element) == element->cpu || !lk_element_is_real(element))
        return lk_element_now(element) != element->cpu &&
               fabs(gpu - cpu) <= MARGIN * fabs(moved - cpu);
    return !isfinite(cpu) ||
           fabs(gpu - cpu) <= (sums ? MARGIN_OF_SUMS : MARGIN) * fabs(moved - cpu);
}

static void take_out_permitted(void *context)
{
    take_out(((trial *)context)->found, is_permitted, context);
}

/* Terms that are small beside their sum change its rounding in some orders only. */
static bool is_rounding_of_sum(const lk_element *element, const void *unused)
{
    (void)unused;
    return element->is_sum && is_tolerated(element, &(lk_kernel_tolerance){.ulp = MARGIN_OF_SUMS});
}

bool lk_accept_permitted(lk_replay *replay, lk_elements *found)
{
    trial each = {found, replay->launch->kernel->properties.inexact & LK_PTX_ORDER_DEPENDENT};
    if (each.sums)
        take_out(found, is_rounding_of_sum, NULL);
    bool any_ended = found->all.count == 0;
    for (uint64_t seed = 1; seed <= MOST_VARIANTS && found->all.count; seed++)
        any_ended |= lk_replay_again(
            replay, &(lk_variant){seed, each.sums ? seed : 0, NULL, take_out_permitted, &each});
    return any_ended;
}

typedef struct {
    const lk_elements *found;
    lk_table varying; /* buffers */
} comparison;

static void compare_with_plain(void *context)
{
    comparison *with = context;
    const lk_gpu_buffer *latest = NULL;
    for (size_t i = 0; i < with->found->all.count; i++) {
        const lk_element *element = &with->found->all.items[i];
        if (element->buffer != latest && lk_element_now(element) != element->cpu) {
            latest = element->buffer;
            *lk_slot_of(&with->varying, latest) = 1;
        }
    }
}

/* The elements of a buffer stand together. Sums of their hashes tell whether they are the same. */
static bool is_reordered(comparison *with)
{
    const lk_element *all = with->found->all.items, *end = all + with->found->all.count;
    uint64_t balance = 0;
    for (const lk_element *element = all; element < end; element++) {
        balance += scrambled(element->cpu) - scrambled(element->gpu);
        const bool is_last = element + 1 == end || element[1].buffer != element->buffer;
        if (!element->stored ||
            (is_last && (balance || !*lk_slot_of(&with->varying, element->buffer))))
            return false;
    }
    return true;
}

bool lk_accept_reordered(lk_replay *replay, lk_elements *found, bool may_accept)
{
    comparison with = {.found = found};
    for (uint64_t seed = 1; seed <= SCHEDULES; seed++)
        lk_replay_again(replay, &(lk_variant){0, seed, NULL, compare_with_plain, &with});
    const bool varies = with.varying.count > 0;
    if (varies && may_accept && is_reordered(&with))
        found->all.count = 0;
    lk_table_clear(&with.varying);
    return varies;
}
