#include "words.h"

#include "control/short_name.h"

#include <internal/compare_rules.h>
#include <inttypes.h>

static const lk_history_step *step_at(const lk_two_runs *runs, size_t side, size_t index)
{
    return &runs->sides[side].steps.items[index];
}

static void name_kernel(lk_text *text, const lk_two_runs *runs, const lk_history_step *step)
{
    lk_short_name(text, step->is_download ? "download" : runs->names->texts.items[step->name]);
}

void lk_name_output(lk_text *text, const lk_two_runs *runs, const lk_history_step *step,
                    size_t buffer)
{
    name_kernel(text, runs, step);
    lk_text_printf(text, "/%s", runs->names->texts.items[buffer]);
}

static void name_step(lk_text *text, const lk_two_runs *runs, const lk_history_step *step)
{
    if (step->is_download || step->is_transfer) {
        lk_text_printf(text, "the ");
        name_kernel(text, runs, step);
        lk_text_printf(text, " after launch %" PRIu64, step->launch);
        return;
    }
    lk_text_printf(text, "launch %" PRIu64 " (", step->launch);
    name_kernel(text, runs, step);
    lk_text_printf(text, ")");
}

static void describe_element(lk_text *text, const lk_range *range, const lk_distance *distance,
                             const char *base_words)
{
    const size_t size = lk_dtype_size(distance->type), count = range->buffer_size / size;
    const lk_array layout = lk_array_view("", distance->type, 1, &count, NULL);
    lk_place place = distance->first;
    place.index = (range->offset + distance->offset) / size;
    lk_text_printf(text, ", %s%s element ", distance->type_is_guessed ? "probably " : "",
                   lk_dtype_name(distance->type));
    lk_describe_place(text, &layout, &place);
    const lk_value_store *own = distance->stores[LK_NEW], *other = distance->stores[LK_BASE];
    if (own)
        lk_text_printf(text, "; stored by %s at %s", own->kernel, own->place);
    if (other && !(own && strcmp(own->place, other->place) == 0))
        lk_text_printf(text, "%s in %s by %s at %s", own ? ", and" : "; stored only", base_words,
                       other->kernel, other->place);
    lk_text_printf(text, "; %" PRIu64 " of %" PRIu64 " elements %s", distance->mismatches,
                   range->size / size, distance->mismatches == 1 ? "differs" : "differ");
}

/* Launches without a partner were not compared, so the cause may lie there. */
static void describe_unmatched(lk_text *text, const lk_two_runs *runs, const lk_pairing *pairing)
{
    const lk_match *matches = runs->plan->matches.items;
    const size_t match = runs->plan->questions.items[pairing->question].match;
    LK_EACH_SIDE (side) {
        const size_t first = match ? matches[match - 1].end[side] : 0;
        size_t last = matches[match].begin[side];
        while (last > first && step_at(runs, side, last - 1)->is_download)
            last--;
        if (last == first)
            continue;
        lk_text_printf(text, "; just before, only %s has ",
                       side == LK_NEW ? "this run" : runs->base_words);
        name_step(text, runs, step_at(runs, side, last - 1));
    }
}

void lk_describe_difference(lk_text *text, const lk_two_runs *runs, const lk_pairing *pairing,
                            const lk_distance *distance)
{
    const lk_range *own = &pairing->sides[LK_NEW], *other = &pairing->sides[LK_BASE];
    const lk_history_step *step = own->step, *partner = other->step;
    const char *const *names = runs->names->texts.items;
    name_step(text, runs, step);
    lk_text_printf(text, " differs from %s", runs->base_words);
    if (step->launch != partner->launch || step->name != partner->name) {
        lk_text_printf(text, ", where it is ");
        name_step(text, runs, partner);
    }
    lk_text_printf(text, ": buffer %s", names[own->buffer]);
    if (own->buffer != other->buffer)
        lk_text_printf(text, " (there %s)", names[other->buffer]);
    if (distance)
        describe_element(text, own, distance, runs->base_words);
    else if (own->size != other->size)
        lk_text_printf(text,
                       " gets %" PRIu64 " bytes of %" PRIu64 ", against %" PRIu64 " of %" PRIu64,
                       own->size, own->buffer_size, other->size, other->buffer_size);
    else
        lk_text_printf(text, " has another checksum, but the runs did not repeat their values");
    if (runs->plan->matches.count)
        describe_unmatched(text, runs, pairing);
}
