#include "inquiry.h"

#include "words.h"

#include <internal/compare_rules.h>
#include <inttypes.h>
#include <math.h>

enum { GROWTH_POINTS = 200 };

typedef struct {
    lk_tolerance tolerance;
    bool ignored;
} output_rule;

/* The second runs of one process. */
typedef struct {
    lk_inquiry *inquiry;
    const char *key;
    lk_value_history sides[LK_SIDES];
    lk_diff_plan plan;
    lk_two_runs runs;
    output_rule *rules; /* of each question */
    LK_LIST(output_rule) known_rules;
    lk_table rule_places;
    lk_fetcher fetchers[LK_SIDES];
    size_t failed_match, sample_step; /* after a difference, only every so many are looked at */
    bool cut_short;
} hearing;

static bool wants(const void *context, size_t index, bool *stores)
{
    const hearing *h = context;
    const lk_question *question = &h->plan.questions.items[index];
    const size_t last = h->plan.questions.items[h->plan.questions.count - 1].match;
    *stores = !h->sample_step || question->type == LK_DTYPE_COUNT;
    return !h->rules[index].ignored && (!h->sample_step || question->match == last ||
                                        (question->match - h->failed_match) % h->sample_step == 0);
}

static bool is_nearer(const lk_distance *a, const lk_distance *b)
{
    return a->mismatches != b->mismatches ? a->mismatches < b->mismatches
                                          : a->max_absolute < b->max_absolute;
}

static bool is_loose(const lk_tolerance *tolerance)
{
    return tolerance->ulp || tolerance->rtol > 0 || tolerance->atol > 0;
}

/* False if there is nothing to compare. Describes it in `words` if it differs. */
static bool try_pairing(hearing *h, size_t index, lk_distance *out, lk_text *words)
{
    const lk_pairing *pairing = &h->plan.pairings.items[index];
    const lk_fetched *base = lk_fetch(&h->fetchers[LK_BASE], index);
    const lk_fetched *other = lk_fetch(&h->fetchers[LK_NEW], index);
    h->cut_short |= !base || !other;
    const bool exists = base && other && base->exists && other->exists;
    const bool fits = pairing->sides[LK_BASE].size == pairing->sides[LK_NEW].size;
    const lk_measure_rule rule = {h->inquiry->type, h->plan.questions.items[pairing->question].type,
                                  h->rules[pairing->question].tolerance};
    *out = exists && fits ? lk_measure_pairing(h->fetchers, index, &rule)
                          : (lk_distance){.mismatches = UINT64_MAX};
    if (exists && out->mismatches && !h->sample_step)
        lk_describe_difference(words, &h->runs, pairing, fits ? out : NULL);
    LK_EACH_SIDE (side)
        lk_fetcher_release(&h->fetchers[side], index);
    return exists;
}

static void note_growth(lk_inquiry *inquiry, double launch, const lk_distance *distance)
{
    const size_t count = inquiry->growth.count;
    if (!count || inquiry->growth.items[count - 1].launch < launch)
        LK_PUSH(inquiry->growth, (lk_growth_point){.launch = launch});
    lk_growth_point *point = &inquiry->growth.items[inquiry->growth.count - 1];
    point->max_absolute = fmax(point->max_absolute, distance->max_absolute);
    point->max_ulp = fmax(point->max_ulp, (double)distance->max_ulp);
    point->differing += (double)distance->differing;
}

static const lk_history_step *step_of(const hearing *h, size_t pairing)
{
    return h->plan.pairings.items[pairing].sides[LK_NEW].step;
}

static void answer(hearing *h, size_t index)
{
    const lk_question *question = &h->plan.questions.items[index];
    lk_inquiry *inquiry = h->inquiry;
    lk_distance best = {0};
    lk_text best_words = {0};
    size_t nearest = SIZE_MAX;
    for (size_t i = question->first_pairing; i < question->first_pairing + question->pairing_count;
         i++) {
        lk_distance distance;
        lk_text words = {0};
        if (try_pairing(h, i, &distance, &words) &&
            (nearest == SIZE_MAX || is_nearer(&distance, &best))) {
            lk_text_free(&best_words);
            best_words = words;
            best = distance;
            nearest = i;
        } else {
            lk_text_free(&words);
        }
    }
    if (nearest == SIZE_MAX)
        return;
    if (best.differing && !(step_of(h, nearest)->is_download && inquiry->growth.count))
        note_growth(inquiry, (double)step_of(h, nearest)->launch, &best);
    inquiry->equal += !best.differing && !best.mismatches;
    inquiry->tolerated += best.differing && !best.mismatches;
    if (best.mismatches && !h->sample_step) {
        lk_text_printf(&inquiry->difference, "%s", lk_text_string(&best_words));
        inquiry->launch = step_of(h, nearest)->launch;
        inquiry->kernel = h->runs.names->texts.items[step_of(h, nearest)->name];
        inquiry->needs_type = best.type_is_guessed && is_loose(&h->rules[index].tolerance);
        h->failed_match = question->match;
        h->sample_step = (h->plan.matches.count - question->match) / GROWTH_POINTS + 1;
    }
    lk_text_free(&best_words);
}

static void talk(void *context)
{
    hearing *h = context;
    for (size_t i = 0; i < h->plan.questions.count && !h->cut_short; i++)
        if (wants(h, i, &(bool){false}))
            answer(h, i);
    LK_EACH_SIDE (side)
        lk_fetcher_close(&h->fetchers[side]);
}

static lk_status open_pipes(void *context, size_t side, const char *folder, lk_error *err)
{
    hearing *h = context;
    h->fetchers[side] = (lk_fetcher){
        .plan = &h->plan, .names = h->runs.names, .side = side, .wants = wants, .context = h};
    return lk_fetcher_open(&h->fetchers[side], folder, h->key, err);
}

static void note_end(void *context, size_t side)
{
    atomic_store(&((hearing *)context)->fetchers[side].ended, true);
}

/* Looks the rules up once for each kernel and buffer. */
static output_rule rule_of(hearing *h, const lk_history_step *step, size_t buffer)
{
    const lk_compare_files_options *rules = h->inquiry->rules;
    const size_t key[] = {step->name, buffer};
    lk_table_entry *known = lk_table_at_bytes(&h->rule_places, key, sizeof key);
    if (!known->value) {
        lk_text name = {0};
        lk_name_output(&name, &h->runs, step, buffer);
        LK_PUSH(h->known_rules,
                (output_rule){lk_tolerance_of(rules, lk_text_string(&name), h->inquiry->rule_used),
                              lk_is_ignored(rules, lk_text_string(&name))});
        known->value = h->known_rules.count;
        lk_text_free(&name);
    }
    return h->known_rules.items[known->value - 1];
}

/* Returns the first question that counts, or NULL. */
static const lk_question *apply_rules(hearing *h)
{
    const lk_value_history *own = &h->sides[LK_NEW];
    const lk_history_steps *const lists[] = {&own->steps, &own->transfers};
    for (size_t list = 0; h->inquiry->rules->rule_count && list < LK_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            LK_EACH_OUTPUT (output, own, &lists[list]->items[i])
                (void)rule_of(h, &lists[list]->items[i], output->buffer);
    const lk_question *first = NULL;
    h->rules = lk_zeroed(h->plan.questions.count * sizeof *h->rules);
    for (size_t i = h->plan.questions.count; i-- > 0;) {
        const lk_question *question = &h->plan.questions.items[i];
        const lk_range *range = &h->plan.pairings.items[question->first_pairing].sides[LK_NEW];
        h->rules[i] = rule_of(h, range->step, range->buffer);
        first = h->rules[i].ignored ? first : question;
    }
    return first;
}

/* Values may change from run to run, as with atomic sums on a GPU. */
static lk_status check_repeat(hearing *h, lk_run_series *series, const lk_history_run *again,
                              const lk_question *first, lk_error *err)
{
    bool same_steps = true, same_values = true;
    LK_EACH_SIDE (side) {
        lk_value_history history;
        const lk_status status =
            lk_value_history_read(again[side].folder.text, h->key, &series->names, &history, NULL);
        same_steps &= status == LK_OK && history.shape == h->sides[side].shape;
        same_values &= history.digest == h->sides[side].digest;
        lk_value_history_free(&history);
    }
    h->inquiry->is_unsteady |= !same_steps || !same_values;
    if (h->inquiry->difference.length)
        return LK_OK;
    if (!same_steps || h->cut_short)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "checksums differ from launch %" PRIu64 " on, but the programs made other "
                       "launches when they ran again, side by side, to show their values; give "
                       "each its own files, and fix its random seeds",
                       step_of(h, first->first_pairing)->launch);
    if (same_values || is_loose(&h->rules[first - h->plan.questions.items].tolerance))
        return LK_OK;
    h->inquiry->launch = step_of(h, first->first_pairing)->launch;
    lk_describe_difference(&h->inquiry->difference, &h->runs,
                           &h->plan.pairings.items[first->first_pairing], NULL);
    return LK_OK;
}

static lk_status hear(hearing *h, lk_run_series *series, const lk_history_run *const runs[LK_SIDES],
                      lk_error *err)
{
    lk_inquiry *inquiry = h->inquiry;
    LK_EACH_SIDE (side)
        LK_TRY(lk_value_history_read(runs[side]->folder.text, h->key, &series->names,
                                     &h->sides[side], err));
    lk_diff_plan_make(h->sides, &series->names, &h->plan);
    h->runs = (lk_two_runs){h->sides, &series->names, &h->plan, inquiry->base_words};
    inquiry->equal += h->plan.equal;
    LK_EACH_SIDE (side) {
        inquiry->launches[side] += h->sides[side].launches;
        inquiry->unmatched[side] += h->plan.unmatched[side];
    }
    const lk_question *first = apply_rules(h);
    if (!first)
        return LK_OK;
    inquiry->growth.count = 0;
    lk_history_run again[LK_SIDES] = {{.program = runs[LK_BASE]->program},
                                      {.program = runs[LK_NEW]->program}};
    lk_status status = lk_history_run_together(
        series, again, &(lk_conversation){open_pipes, talk, note_end, h}, err);
    if (status == LK_OK)
        status = check_repeat(h, series, again, first, err);
    LK_EACH_SIDE (side) {
        lk_fetcher_close(&h->fetchers[side]);
        lk_history_run_free(&again[side]);
    }
    return status;
}

lk_status lk_inquire(lk_inquiry *inquiry, lk_run_series *series, const lk_history_run *base,
                     const lk_history_run *other, lk_error *err)
{
    const size_t count = other->keys.count;
    if (base->keys.count != count ||
        (count &&
         memcmp((void *)base->keys.items, (void *)other->keys.items, count * sizeof(char *)) != 0))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%zu processes launch kernels in this run and %zu in %s, or they are other "
                       "ranks; compare runs with the same processes",
                       count, base->keys.count, inquiry->base_words);
    /* A difference spreads to other ranks, so each is asked, and the earliest is the answer. */
    lk_inquiry earliest = {0};
    lk_status status = LK_OK;
    for (size_t i = 0; i < count && status == LK_OK; i++) {
        hearing *h = lk_zeroed(sizeof *h);
        *h = (hearing){.inquiry = inquiry, .key = other->keys.items[i]};
        status = hear(h, series, (const lk_history_run *const[]){base, other}, err);
        const bool is_rank = h->key[0] == 'r', differs = inquiry->difference.length > 0;
        if (differs && count > 1)
            lk_text_printf(&inquiry->difference, "; in %s %s", is_rank ? "rank" : "process",
                           h->key + (is_rank ? strlen("rank") : 0));
        if (differs && (!earliest.difference.length || inquiry->launch < earliest.launch)) {
            lk_inquiry_free(&earliest);
            earliest = *inquiry;
            inquiry->difference = (lk_text){0};
            memset(&inquiry->growth, 0, sizeof inquiry->growth);
        }
        lk_text_free(&inquiry->difference);
        LK_EACH_SIDE (side)
            lk_value_history_free(&h->sides[side]);
        lk_diff_plan_free(&h->plan);
        free(h->rules);
        LK_LIST_FREE(h->known_rules);
        lk_table_clear(&h->rule_places);
        free(h);
        if (differs && !is_rank)
            break;
    }
    if (earliest.difference.length) {
        lk_inquiry_free(inquiry);
        *inquiry = earliest;
    }
    return status;
}

void lk_inquiry_free(lk_inquiry *inquiry)
{
    lk_text_free(&inquiry->difference);
    LK_LIST_FREE(inquiry->growth);
}
