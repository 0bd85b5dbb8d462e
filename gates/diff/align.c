/* Names decide where they can. Equal checksums come next, and how often each kernel runs last. */
#include "align.h"

enum { REACH = 64 }; /* the most steps of one side in a match */

typedef struct {
    const lk_value_history *sides;
    size_t at[LK_SIDES];
    size_t *total[LK_SIDES], *left[LK_SIDES]; /* steps of each name */
} walk;

/* How many steps of each side to take next. With a 0, the others have no partner. */
typedef struct {
    size_t count[LK_SIDES];
} stride;

static const lk_history_step *ahead(const walk *w, size_t side, size_t distance)
{
    const size_t index = w->at[side] + distance;
    return index < w->sides[side].steps.count ? &w->sides[side].steps.items[index] : NULL;
}

static bool is_renaming(const walk *w, size_t name_count)
{
    const lk_value_history *sides = w->sides;
    bool renames = sides[LK_BASE].steps.count == sides[LK_NEW].steps.count;
    size_t *partner = lk_zeroed(LK_SIDES * (name_count + 1) * sizeof *partner);
    for (size_t i = 0; renames && i < sides[LK_BASE].steps.count; i++)
        LK_EACH_SIDE (side) {
            const lk_history_step *own = &sides[side].steps.items[i];
            const lk_history_step *other = &sides[!side].steps.items[i];
            size_t *known = &partner[LK_SIDES * own->name + side];
            *known = *known ? *known : other->name + 1;
            renames &= *known == other->name + 1 && own->is_download == other->is_download &&
                       (own->name == other->name || !w->total[!side][own->name]);
        }
    free(partner);
    return renames;
}

static bool share_a_value(const walk *w, size_t base_distance, size_t new_distance)
{
    const lk_history_step *a = ahead(w, LK_BASE, base_distance),
                          *b = ahead(w, LK_NEW, new_distance);
    if (!a || !b || a->is_download != b->is_download)
        return false;
    LK_EACH_OUTPUT (x, &w->sides[LK_BASE], a) {
        LK_EACH_OUTPUT (y, &w->sides[LK_NEW], b) {
            if (x->sum == y->sum)
                return true;
        }
    }
    return false;
}

/* To the nearest steps with a value in common, unless those are level. */
static bool by_values(const walk *w, stride *out)
{
    for (size_t total = 0; total < REACH / 4; total++)
        for (size_t lead = total % 2; lead <= total; lead += 2)
            LK_EACH_SIDE (side) {
                const size_t base = side == LK_BASE ? (total + lead) / 2 : (total - lead) / 2;
                if (share_a_value(w, base, total - base)) {
                    *out = (stride){{base + 1, total - base + 1}};
                    return lead > 0 || total == 0;
                }
            }
    return false;
}

static uint64_t key_of(const walk *w, size_t side, size_t distance, bool with_values)
{
    const lk_history_step *step = ahead(w, side, distance);
    uint64_t key[2] = {step->name, 0};
    LK_EACH_OUTPUT (each, &w->sides[side], step)
        key[1] += with_values ? each->sum : 0;
    return lk_hash(key, sizeof key);
}

/* The same kernels in another order; or, as host threads make them, the very same launches. */
static bool by_reordering(const walk *w, bool with_values, stride *out)
{
    const size_t reach = with_values ? REACH / 4 : REACH;
    uint64_t balance = 0;
    for (size_t count = 0; count < reach && ahead(w, LK_BASE, count) && ahead(w, LK_NEW, count);) {
        balance += key_of(w, LK_BASE, count, with_values) - key_of(w, LK_NEW, count, with_values);
        count++;
        *out = (stride){{count, count}};
        if (balance == 0)
            return true;
    }
    return false;
}

/* How many steps from `from` on have names that the other side lacks, with none repeated: one
 * round of a loop. */
static size_t round_length(const walk *w, size_t side, size_t from)
{
    size_t length = 0;
    for (const lk_history_step *step; length < REACH && (step = ahead(w, side, from + length));
         length++) {
        if (w->total[!side][step->name])
            break;
        for (size_t i = 0; i < length; i++)
            if (ahead(w, side, from + i)->name == step->name)
                return length;
    }
    return length;
}

static uint64_t bytes_written(const walk *w, size_t side, size_t distance)
{
    uint64_t bytes = 0;
    LK_EACH_OUTPUT (each, &w->sides[side], ahead(w, side, distance))
        bytes += each->buffer_size;
    return bytes;
}

/* `is_loop` tells whether both sides have more rounds to come, in a whole ratio. */
static stride by_rounds(const walk *w, bool *is_loop)
{
    stride taken = {{round_length(w, LK_BASE, 0), round_length(w, LK_NEW, 0)}};
    size_t rounds[LK_SIDES];
    LK_EACH_SIDE (side)
        rounds[side] = w->left[side][ahead(w, side, taken.count[side] - 1)->name];
    const size_t busier = rounds[LK_NEW] > rounds[LK_BASE] ? LK_NEW : LK_BASE;
    const size_t ratio = rounds[busier] % rounds[!busier] ? 0 : rounds[busier] / rounds[!busier];
    *is_loop = ratio && rounds[!busier] > 1;
    bool alike = rounds[LK_BASE] == rounds[LK_NEW] && taken.count[LK_BASE] == taken.count[LK_NEW];
    for (size_t i = 0; alike && i < taken.count[LK_BASE]; i++)
        alike = bytes_written(w, LK_BASE, i) == bytes_written(w, LK_NEW, i);
    if (alike)
        return (stride){{1, 1}};
    for (size_t i = 1; i < ratio && i < REACH; i++)
        taken.count[busier] += round_length(w, busier, taken.count[busier]);
    return taken;
}

/* Both sides are at kernels that the other lacks. Equal values may lie some rounds ahead, and a
 * stride to there would pass over a difference that does not last. */
static stride between_new_kernels(const walk *w)
{
    bool is_loop;
    const stride round = by_rounds(w, &is_loop);
    stride found;
    if (!by_values(w, &found))
        return round;
    const bool passes_over =
        found.count[LK_BASE] > round.count[LK_BASE] && found.count[LK_NEW] > round.count[LK_NEW];
    return is_loop && passes_over ? round : found;
}

static size_t buffer_written(const walk *w, size_t side, size_t distance)
{
    LK_EACH_OUTPUT (each, &w->sides[side], ahead(w, side, distance))
        return each->buffer;
    return SIZE_MAX;
}

/* One side launches a kernel several times in a row, each for a part of the same buffer, wherever
 * the other launches it once. */
static bool by_parts(const walk *w, size_t side, stride *out)
{
    const lk_history_step *first = ahead(w, side, 0);
    const size_t name = first->name, parts = w->total[side][name] / w->total[!side][name];
    if (first->is_download || parts > REACH || share_a_value(w, 0, 0) ||
        w->total[side][name] != parts * w->total[!side][name] ||
        w->left[side][name] != parts * w->left[!side][name])
        return false;
    for (size_t i = 1; i < parts; i++)
        if (ahead(w, side, i)->name != name ||
            buffer_written(w, side, i) != buffer_written(w, side, 0))
            return false;
    out->count[side] = parts;
    out->count[!side] = 1;
    return true;
}

static stride next_stride(const walk *w)
{
    const lk_history_step *steps[LK_SIDES] = {ahead(w, LK_BASE, 0), ahead(w, LK_NEW, 0)};
    bool surplus[LK_SIDES], is_new[LK_SIDES];
    LK_EACH_SIDE (side) {
        const size_t name = steps[side]->name;
        surplus[side] = w->left[side][name] > w->left[!side][name];
        is_new[side] = !w->total[!side][name] && !steps[side]->is_download;
    }
    const bool same_name = steps[LK_BASE]->name == steps[LK_NEW]->name;
    stride found;
    if (same_name)
        return surplus[LK_BASE] != surplus[LK_NEW] &&
                       (by_parts(w, surplus[LK_NEW] ? LK_NEW : LK_BASE, &found) ||
                        by_values(w, &found))
                   ? found
                   : (stride){{1, 1}};
    if (surplus[LK_BASE] != surplus[LK_NEW])
        return (stride){{surplus[LK_BASE], surplus[LK_NEW]}};
    if (!surplus[LK_BASE] && by_reordering(w, false, &found))
        return found;
    if (is_new[LK_BASE] && is_new[LK_NEW])
        return between_new_kernels(w);
    if (by_values(w, &found))
        return found;
    if (steps[LK_BASE]->is_download != steps[LK_NEW]->is_download)
        return (stride){{!steps[LK_BASE]->is_download, !steps[LK_NEW]->is_download}};
    return is_new[LK_BASE] != is_new[LK_NEW] ? (stride){{is_new[LK_BASE], is_new[LK_NEW]}}
                                             : (stride){{1, 1}};
}

void lk_align(const lk_value_history sides[LK_SIDES], size_t name_count, lk_matches *matches)
{
    walk w = {.sides = sides};
    LK_EACH_SIDE (side) {
        w.total[side] = lk_zeroed((name_count + 1) * sizeof(size_t));
        for (size_t i = 0; i < sides[side].steps.count; i++)
            w.total[side][sides[side].steps.items[i].name]++;
        w.left[side] = lk_duplicate(w.total[side], (name_count + 1) * sizeof(size_t));
    }
    const bool in_step = is_renaming(&w, name_count);
    while (ahead(&w, LK_BASE, 0) && ahead(&w, LK_NEW, 0)) {
        stride taken;
        if (!by_reordering(&w, true, &taken))
            taken = in_step ? (stride){{1, 1}} : next_stride(&w);
        lk_match match;
        LK_EACH_SIDE (side) {
            match.begin[side] = w.at[side];
            for (size_t i = 0; i < taken.count[side]; i++, w.at[side]++)
                w.left[side][ahead(&w, side, 0)->name]--;
            match.end[side] = w.at[side];
        }
        if (taken.count[LK_BASE] && taken.count[LK_NEW])
            LK_PUSH(*matches, match);
    }
    LK_EACH_SIDE (side) {
        free(w.total[side]);
        free(w.left[side]);
    }
}
