#include <lockstep/tensor.h>

#include "comparison.h"
#include "tensor_reader.h"

#include <lockstep/pointwise.h>

#include <stdlib.h>

lk_tensor lk_tensor_of(lk_dtype dtype, size_t count, const void *values)
{
    return (lk_tensor){.address = (uintptr_t)values,
                       .dtype = dtype,
                       .rank = 1,
                       .shape = {count},
                       .strides = {(ptrdiff_t)lk_dtype_size(dtype)}};
}

typedef void piece_visitor(void *state, const void *got, const void *want, size_t count);

static lk_status visit_pieces(const lk_tensor_reader readers[2], size_t total, piece_visitor *visit,
                              void *state, lk_error *err)
{
    const size_t piece = readers[readers[1].piece < readers[0].piece].piece;
    for (size_t first = 0; first < total; first += piece) {
        const size_t count = total - first < piece ? total - first : piece;
        const void *got, *want;
        LK_TRY(lk_tensor_read(&readers[0], first, count, &got, err));
        LK_TRY(lk_tensor_read(&readers[1], first, count, &want, err));
        visit(state, got, want, count);
    }
    return LK_OK;
}

/* The two have one shape. */
static lk_status walk(const lk_tensor *got, const lk_tensor *want, bool reversed,
                      piece_visitor *visit, void *state, lk_error *err)
{
    const lk_array layout = lk_tensor_layout(got);
    lk_tensor_reader readers[2] = {0};
    lk_status status = lk_tensor_reader_open(&readers[0], got, reversed, 0, err);
    if (status == LK_OK)
        status = lk_tensor_reader_open(&readers[1], want, reversed, 0, err);
    if (status == LK_OK)
        status = visit_pieces(readers, lk_array_count(&layout), visit, state, err);
    lk_tensor_reader_close(&readers[0]);
    lk_tensor_reader_close(&readers[1]);
    return status;
}

static bool is_column_major(const lk_tensor *tensor)
{
    return tensor->rank > 1 && tensor->shape[0] > 1 &&
           labs(tensor->strides[0]) < labs(tensor->strides[tensor->rank - 1]);
}

static void feed(void *comparison, const void *got, const void *want, size_t count)
{
    lk_comparison_feed(comparison, got, want, count);
}

/* Adds to the two counts of `sum`. */
static lk_status compare_pair(const lk_tensor *got, const lk_tensor *want,
                              const lk_tolerance *tolerance, lk_difference *sum, lk_error *err)
{
    const lk_array layouts[] = {lk_tensor_layout(got), lk_tensor_layout(want)};
    lk_comparison comparison;
    lk_status status = lk_comparison_begin(&comparison, &layouts[0], &layouts[1], tolerance, err);
    /* A device is slow to give scattered values, so its order goes first. */
    comparison.fortran_order = is_column_major(got->download || !want->download ? got : want) &&
                               is_column_major(want->download || !got->download ? want : got);
    if (status == LK_OK)
        status = walk(got, want, comparison.fortran_order, feed, &comparison, err);
    if (status == LK_OK)
        status = lk_difference_verdict(&comparison.found, err);
    if (status == LK_ERR_CHECK && got->name && *got->name)
        lk_error_prefix(err, "%s", got->name);
    sum->compared += comparison.found.compared;
    sum->masked += comparison.found.masked;
    return status;
}

lk_status lk_tensor_compare(const lk_tensor *got, const lk_tensor *want,
                            const lk_tolerance *tolerance, lk_error *err)
{
    lk_difference sum = {0};
    LK_TRY(compare_pair(got, want, tolerance, &sum, err));
    return lk_require_values(sum.compared, sum.masked, err);
}

lk_status lk_tensor_compare_sets(const lk_tensor *got, size_t got_count, const lk_tensor *want,
                                 size_t want_count, const lk_tolerance *tolerance, lk_error *err)
{
    for (size_t i = 0; i < got_count || i < want_count; i++) {
        const int order = i == got_count    ? 1
                          : i == want_count ? -1
                                            : strcmp(got[i].name, want[i].name);
        if (order != 0)
            return lk_fail(err, LK_ERR_CHECK, "array \"%s\" is %s",
                           (order > 0 ? want : got)[i].name,
                           order > 0 ? "missing" : "not expected");
    }
    lk_difference sum = {0};
    for (size_t i = 0; i < got_count; i++)
        LK_TRY(compare_pair(&got[i], &want[i], tolerance, &sum, err));
    return lk_require_values(sum.compared, sum.masked, err);
}

enum { MASK_BLOCK = 2048 };

typedef struct {
    lk_value_bits types[2];
    size_t done, differing, nans, first; /* in parts */
    double first_values[2];
} masks;

LK_CPU_CLONES static void mark_nans(const lk_value_bits *type, const char *restrict parts,
                                    size_t count, unsigned char *restrict is_nan)
{
    const lk_value_bits four = {1, 4, type->sign, type->infinity};
    const lk_value_bits eight = {1, 8, type->sign, type->infinity};
    if (type->infinity && type->part_bytes == 4)
        for (size_t i = 0; i < count; i++)
            is_nan[i] = (lk_part_load(&four, parts, i) & INT32_MAX) > (uint32_t)four.infinity;
    else if (type->infinity && type->part_bytes == 8)
        for (size_t i = 0; i < count; i++)
            is_nan[i] =
                (int64_t)(lk_part_load(&eight, parts, i) & INT64_MAX) > (int64_t)eight.infinity;
    else
        for (size_t i = 0; i < count; i++)
            is_nan[i] = lk_part_is_nan(type, lk_part_load(type, parts, i));
}

static void compare_masks(void *state, const void *got, const void *want, size_t count)
{
    masks *m = state;
    const char *const sides[] = {got, want};
    count *= m->types[0].parts;
    for (size_t start = 0; start < count; start += MASK_BLOCK) {
        const size_t length = count - start < MASK_BLOCK ? count - start : MASK_BLOCK;
        unsigned char is_nan[2][MASK_BLOCK];
        for (size_t side = 0; side < 2; side++)
            mark_nans(&m->types[side], sides[side] + start * m->types[side].part_bytes, length,
                      is_nan[side]);
        m->nans += memchr(is_nan[1], 0, length) ? 0 : length; /* only "all of them" matters */
        if (memcmp(is_nan[0], is_nan[1], length) == 0)
            continue;
        for (size_t i = 0; i < length; i++)
            if (is_nan[0][i] != is_nan[1][i] && m->differing++ == 0) {
                m->first = m->done + start + i;
                for (size_t side = 0; side < 2; side++)
                    m->first_values[side] = lk_part_value(
                        &m->types[side], lk_part_load(&m->types[side], sides[side], start + i));
            }
    }
    m->done += count;
}

lk_status lk_tensor_compare_masks(const lk_tensor *got, const lk_tensor *want, lk_error *err)
{
    masks m = {.types = {lk_value_bits_of(got->dtype), lk_value_bits_of(want->dtype)}};
    lk_array layout = lk_tensor_layout(got);
    const lk_array wanted = lk_tensor_layout(want);
    if (m.types[0].parts == m.types[1].parts)
        layout.dtype = wanted.dtype;
    lk_comparison unused;
    LK_TRY(lk_comparison_begin(&unused, &layout, &wanted, NULL, err));
    LK_TRY(walk(got, want, false, compare_masks, &m, err));
    if (m.differing) {
        char place[256];
        lk_array_place(&layout, m.first / m.types[0].parts, place, sizeof place);
        return lk_fail(err, LK_ERR_CHECK,
                       "the NaN masks differ in %zu of %zu places; first at %s: got %g, want %g",
                       m.differing, m.done, place, m.first_values[0], m.first_values[1]);
    }
    if (m.nans == m.done)
        return lk_fail(err, LK_ERR_CHECK, "nothing to compare: no value that is not NaN");
    return LK_OK;
}

static lk_status add_checksum(const lk_tensor *tensor, lk_difference *seen, uint64_t *sum,
                              lk_error *err)
{
    lk_array whole = lk_tensor_layout(tensor);
    const size_t count = lk_array_count(&whole);
    lk_tensor_reader reader;
    lk_comparison health;
    const void *values = NULL;
    lk_status status = lk_tensor_reader_open(&reader, tensor, false, count, err);
    if (status == LK_OK && count)
        status = lk_tensor_read(&reader, 0, count, &values, err);
    if (status == LK_OK)
        status = lk_comparison_begin(&health, &whole, &whole, NULL, err);
    if (status == LK_OK) {
        lk_comparison_feed(&health, values, values, count);
        status = lk_difference_verdict(&health.found, err);
        seen->compared += health.found.compared;
        seen->masked += health.found.masked;
        whole.data = (void *)values;
        *sum = *sum * 3 + lk_checksum(&whole);
    }
    lk_tensor_reader_close(&reader);
    return status;
}

lk_status lk_tensor_checksum(const lk_tensor *set, size_t count, uint64_t *sum, lk_error *err)
{
    lk_difference seen = {0};
    *sum = 0;
    for (size_t i = 0; i < count; i++)
        LK_TRY(add_checksum(&set[i], &seen, sum, err));
    return lk_require_values(seen.compared, seen.masked, err);
}
