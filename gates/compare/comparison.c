/* The parity rule, value by value, behind a vectorised filter for blocks that are simply equal. */
#include "comparison.h"

#include <lockstep/pointwise.h>

#include <math.h>

/* Small enough for a block's NaN count to fit in a 16-bit lane. */
enum { BLOCK_BYTES = 2048, BLOCK_WORDS = BLOCK_BYTES / 8 };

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

/* Judges and measures a pair whose finite parts are `place->ulp` > 0 apart. */
static lk_value_outcome weigh(lk_comparison *c, const lk_place *place, bool all_finite)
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

static void record(lk_comparison *c, const lk_place *place, lk_value_outcome outcome)
{
    lk_difference *found = &c->found;
    if (c->observe)
        c->observe(c->context, place->index, outcome);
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
    if (c->fortran_order)
        place.index = c_order_index(&c->found.layout, place.index);
    if (mask_differs || bad_infinity)
        record(c, &place, mask_differs ? LK_VALUE_NAN_MASK : LK_VALUE_INFINITE);
    else
        record(c, &place, weigh(c, &place, nan_parts + infinite_parts == 0));
}

void lk_comparison_feed(lk_comparison *comparison, const void *got, const void *want, size_t count)
{
    const size_t value_bytes = comparison->type.parts * comparison->type.part_bytes;
    const size_t block = BLOCK_BYTES / value_bytes;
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
        for (size_t i = start; i < end; i++)
            compare_value(comparison, got, want, i);
    }
    comparison->done += count;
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
