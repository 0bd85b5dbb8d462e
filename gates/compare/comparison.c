/* The parity rule, value by value, behind a vectorised filter for blocks that are simply equal. */
#include "comparison.h"

#include "block_measure.h"

#include <lockstep/pointwise.h>

#include <math.h>

enum { BLOCK_WORDS = LK_BLOCK_BYTES / 8 };

/* A type's bit fields, repeated for each of the parts in a 64-bit word. */
typedef struct {
    uint64_t signs, mantissas, ones;
    unsigned width;
} word_masks;

static word_masks word_masks_of(const lk_value_bits *type)
{
    word_masks masks = {.width = 8 * (unsigned)type->part_bytes};
    for (unsigned shift = 0; type->infinity && shift < 64; shift += masks.width)
        masks.ones |= UINT64_C(1) << shift;
    masks.signs = masks.ones * type->sign;
    masks.mantissas = masks.ones * (type->sign - 1 - type->infinity);
    return masks;
}

/* True if a block has the same bits on both sides and no infinity; then it counts the NaNs.
 * Adding a full mantissa to a magnitude carries into the sign bit for NaN alone, and adding one
 * more carries for infinity too. */
LK_CPU_CLONES static bool block_is_equal(const unsigned char *got, const unsigned char *want,
                                         word_masks masks, uint64_t *nans)
{
    uint64_t differing = 0, infinite = 0, counts = 0;
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        uint64_t a, b;
        memcpy(&a, got + 8 * i, 8);
        memcpy(&b, want + 8 * i, 8);
        const uint64_t carried = (a & ~masks.signs) + masks.mantissas;
        differing |= a ^ b;
        infinite |= carried ^ (carried + masks.ones);
        counts += (carried & masks.signs) >> (masks.width - 1);
    }
    *nans = counts * masks.ones >> (64 - masks.width);
    return !differing && !(infinite & masks.signs);
}

/* For finite parts. */
static uint64_t distance(const lk_value_bits *type, uint64_t a, uint64_t b)
{
    if (type->infinity && (a ^ b) & type->sign) {
        const uint64_t through_zero = (a & ~type->sign) + (b & ~type->sign);
        return through_zero ? through_zero : 1;
    }
    /* Flipping the sign bit puts signed integers in order, and changes nothing for the rest. */
    a ^= type->sign;
    b ^= type->sign;
    return a > b ? a - b : b - a;
}

static size_t c_order_index(const lk_array *layout, size_t fortran_index)
{
    size_t index = 0;
    for (int axis = 0; axis < layout->rank; axis++) {
        index = index * layout->shape[axis] + fortran_index % layout->shape[axis];
        fortran_index /= layout->shape[axis];
    }
    return index;
}

/* The C-order index of the value that is fed at `position`. */
static size_t index_of(const lk_comparison *c, size_t position)
{
    const lk_array *layout = &c->found.layout;
    if (c->box)
        return lk_box_index(c->box, layout->shape, layout->rank, position);
    return c->fortran_order ? c_order_index(layout, position) : position;
}

/* Judges and measures a pair whose finite parts are `place->ulp` > 0 apart. */
static lk_value_outcome weigh(lk_comparison *c, const lk_place *place, bool all_finite,
                              double *apart)
{
    const lk_value_bits *type = &c->type;
    double size = fabs(lk_part_value(type, place->want[0])), gap = (double)place->ulp;
    if (type->infinity)
        gap = fabs(lk_part_value(type, place->got[0]) - lk_part_value(type, place->want[0]));
    if (type->parts == 2) {
        const double imaginary = lk_part_value(type, place->want[1]);
        gap = hypot(gap, lk_part_value(type, place->got[1]) - imaginary);
        size = hypot(size, imaginary);
    }
    const lk_tolerance *tolerance = &c->tolerance;
    const bool bounded = tolerance->rtol > 0 || tolerance->atol > 0;
    const double bound = tolerance->atol + tolerance->rtol * size;
    const bool fails = !(place->ulp <= tolerance->ulp ||
                         (bounded && all_finite && gap <= bound && isfinite(bound)));

    *apart = gap;
    lk_difference *found = &c->found;
    found->ulp_histogram[64 - __builtin_clzll(place->ulp)]++;
    found->max_ulp = place->ulp > found->max_ulp ? place->ulp : found->max_ulp;
    if (gap > found->max_absolute)
        found->max_absolute = gap;
    if (gap / size > found->max_relative)
        found->max_relative = gap / size;

    const double score = !bounded ? (double)place->ulp : gap > 0 ? gap / bound : 0.0;
    const bool worse =
        score > c->worst_score || (score == c->worst_score && place->index < found->worst.index);
    if (found->values.count + found->tolerated == 0 || (fails == c->worst_fails ? worse : fails)) {
        found->worst = *place;
        c->worst_score = score;
        c->worst_fails = fails;
    }
    return fails ? LK_VALUE_DIFFERS : LK_VALUE_TOLERATED;
}

static void record(lk_comparison *c, const lk_place *place, lk_value_outcome outcome, double gap)
{
    lk_difference *found = &c->found;
    if (c->observe)
        c->observe(c->context, place->index, outcome, gap);
    if (outcome == LK_VALUE_TOLERATED) {
        found->tolerated++;
        return;
    }
    lk_mismatches *kind = &found->values;
    if (outcome != LK_VALUE_DIFFERS)
        kind = outcome == LK_VALUE_INFINITE ? &found->infinities : &found->nan_mask;
    if (kind->count++ == 0 || place->index < kind->first.index)
        kind->first = *place;
    found->mismatches++;
}

static void compare_value(lk_comparison *c, const void *got, const void *want, size_t i)
{
    const lk_value_bits *type = &c->type;
    lk_place place = {.index = c->done + i};
    size_t nan_parts = 0, infinite_parts = 0;
    bool mask_differs = false, bad_infinity = false;
    for (size_t part = 0; part < type->parts; part++) {
        const uint64_t a = place.got[part] = lk_part_load(type, got, i * type->parts + part);
        const uint64_t b = place.want[part] = lk_part_load(type, want, i * type->parts + part);
        if (lk_part_is_nan(type, a) || lk_part_is_nan(type, b)) {
            mask_differs |= lk_part_is_nan(type, a) != lk_part_is_nan(type, b);
            nan_parts++;
        } else if (lk_part_is_infinite(type, a) || lk_part_is_infinite(type, b)) {
            bad_infinity |= a != b || !c->tolerance.allow_inf;
            infinite_parts++;
        } else if (distance(type, a, b) > place.ulp) {
            place.ulp = distance(type, a, b);
        }
    }
    const bool agrees = !mask_differs && !bad_infinity && place.ulp == 0;
    if (agrees && nan_parts > 0) {
        c->found.masked++;
        return;
    }
    c->found.compared++;
    if (agrees) {
        c->found.ulp_histogram[0]++;
        return;
    }
    place.index = index_of(c, place.index);
    double gap = 0;
    lk_value_outcome outcome = mask_differs ? LK_VALUE_NAN_MASK : LK_VALUE_INFINITE;
    if (!mask_differs && !bad_infinity)
        outcome = weigh(c, &place, nan_parts + infinite_parts == 0, &gap);
    record(c, &place, outcome, gap);
}

static void observe_block(const lk_comparison *c, const lk_block_measure *m, size_t start,
                          size_t count)
{
    const size_t row = c->box ? c->box->extent[c->found.layout.rank - 1] : SIZE_MAX;
    for (size_t i = 0; i < count;) {
        const size_t position = c->done + start + i, left = row - position % row;
        const size_t end = left < count - i ? i + left : count;
        for (size_t index = index_of(c, position); i < end; i++, index++)
            if (m->ulp[i])
                c->observe(c->context, index,
                           m->failures && m->fails[i] ? LK_VALUE_DIFFERS : LK_VALUE_TOLERATED,
                           m->gap[i]);
    }
}

/* A block of real values that differ is counted in bulk. Only its worst pair and its first failure,
 * whose places may be reported, go through the general rule. */
static bool compare_block(lk_comparison *c, const char *got, const char *want, size_t start)
{
    const lk_dtype dtype = c->found.layout.dtype;
    const size_t bytes = c->type.part_bytes, count = LK_BLOCK_BYTES / bytes;
    lk_difference *found = &c->found;
    /* Pieces that come out of order may tie with the worst pair, and lie before it. */
    const lk_records records = {
        found->max_ulp -
            (c->box && found->max_ulp && !(c->tolerance.rtol > 0 || c->tolerance.atol > 0)),
        found->max_absolute, found->max_relative, c->worst_score};
    lk_block_measure m;
    if ((dtype != LK_FLOAT32 && dtype != LK_FLOAT64) || c->fortran_order ||
        !lk_measure_block(got + start * bytes, want + start * bytes, dtype == LK_FLOAT32,
                          &c->tolerance, &records, &m))
        return false;
    size_t singled_out = 0;
    const size_t places[] = {m.worst, m.failures ? m.first_failure : m.worst};
    for (size_t i = 0; i < LK_COUNT(places) && m.worst < count; i++)
        if (m.ulp[places[i]]) {
            compare_value(c, got, want, start + places[i]);
            m.failures -= m.fails[places[i]] != 0;
            m.bins[64 - __builtin_clzll(m.ulp[places[i]])]--;
            m.ulp[places[i]] = 0;
            singled_out++;
        }
    for (size_t bin = 0; bin < LK_ULP_BINS; bin++)
        found->ulp_histogram[bin] += m.bins[bin];
    found->tolerated += count - m.bins[0] - singled_out - m.failures;
    found->ulp_histogram[0] -= m.masked;
    found->masked += m.masked;
    found->compared += count - m.masked - singled_out;
    found->values.count += m.failures;
    found->mismatches += m.failures;
    found->max_ulp = m.max_ulp > found->max_ulp ? m.max_ulp : found->max_ulp;
    found->max_absolute = fmax(found->max_absolute, m.max_absolute);
    found->max_relative = fmax(found->max_relative, m.max_relative);
    if (c->observe)
        observe_block(c, &m, start, count);
    return true;
}

void lk_comparison_feed(lk_comparison *comparison, const void *got, const void *want, size_t count)
{
    const size_t value_bytes = comparison->type.parts * comparison->type.part_bytes;
    const size_t block = LK_BLOCK_BYTES / value_bytes;
    const word_masks masks = word_masks_of(&comparison->type);
    for (size_t start = 0; start < count; start += block) {
        const size_t end = count - start < block ? count : start + block;
        uint64_t nans = 0;
        if (end - start == block &&
            block_is_equal((const unsigned char *)got + start * value_bytes,
                           (const unsigned char *)want + start * value_bytes, masks, &nans) &&
            (nans == 0 || comparison->type.parts == 1)) {
            comparison->found.masked += nans;
            comparison->found.compared += block - nans;
            comparison->found.ulp_histogram[0] += block - nans;
            continue;
        }
        if (end - start == block && compare_block(comparison, got, want, start))
            continue;
        for (size_t i = start; i < end; i++)
            compare_value(comparison, got, want, i);
    }
    comparison->done += count;
}

void lk_comparison_feed_box(lk_comparison *comparison, const lk_box *box, const void *got,
                            const void *want)
{
    comparison->box = box;
    comparison->done = 0;
    lk_comparison_feed(comparison, got, want, lk_box_count(box, comparison->found.layout.rank));
    comparison->box = NULL;
}

lk_status lk_tolerance_check(const lk_tolerance *tolerance, lk_error *err)
{
    if (tolerance && !(tolerance->rtol >= 0 && isfinite(tolerance->rtol) && tolerance->atol >= 0 &&
                       isfinite(tolerance->atol)))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "tolerances must be finite and not negative: rtol is %g, atol is %g",
                       tolerance->rtol, tolerance->atol);
    return LK_OK;
}

lk_status lk_comparison_begin(lk_comparison *comparison, const lk_array *got, const lk_array *want,
                              const lk_tolerance *tolerance, lk_error *err)
{
    *comparison = (lk_comparison){.found.layout = *got, .type = lk_value_bits_of(got->dtype)};
    comparison->found.layout.data = NULL;
    if (!got->axes && got->rank == want->rank)
        comparison->found.layout.axes = want->axes;
    LK_TRY(lk_tolerance_check(tolerance, err));
    if (tolerance && got->dtype != LK_BOOL)
        comparison->tolerance = *tolerance;
    if (!comparison->type.infinity)
        comparison->tolerance.ulp = 0;

    if (got->dtype == want->dtype && got->rank == want->rank &&
        memcmp(got->shape, want->shape, (size_t)got->rank * sizeof *got->shape) == 0)
        return LK_OK;
    lk_text text = {0};
    lk_describe_layout(&text, got);
    lk_text_printf(&text, " against ");
    lk_describe_layout(&text, want);
    lk_error_set(err, LK_ERR_CHECK, "the %s differ: %s",
                 got->dtype == want->dtype ? "shapes" : "types", lk_text_string(&text));
    lk_text_free(&text);
    return LK_ERR_CHECK;
}
