/* What a comparison found, in words. */
#include "comparison.h"

#include <inttypes.h>

void lk_describe_layout(lk_text *text, const lk_array *layout)
{
    lk_text_printf(text, "%s [", lk_dtype_name(layout->dtype));
    for (int axis = 0; axis < layout->rank; axis++)
        lk_text_printf(text, "%s%zu", axis ? ", " : "", layout->shape[axis]);
    lk_text_printf(text, "]");
}

static void describe_value(lk_text *text, const lk_value_bits *type, const uint64_t bits[2])
{
    if (!type->infinity) {
        const bool negative = bits[0] & type->sign;
        lk_text_printf(text, "%s%" PRIu64, negative ? "-" : "",
                       negative ? 2 * type->sign - bits[0] : bits[0]);
        return;
    }
    /* Enough digits to tell neighbouring values apart. */
    const int digits = 2 * (int)type->part_bytes + 1, nibbles = 2 * (int)type->part_bytes;
    lk_text_printf(text, "%.*g", digits, lk_part_value(type, bits[0]));
    if (type->parts == 2)
        lk_text_printf(text, "%+.*gi", digits, lk_part_value(type, bits[1]));
    lk_text_printf(text, " (0x%0*" PRIx64, nibbles, bits[0]);
    if (type->parts == 2)
        lk_text_printf(text, ", 0x%0*" PRIx64, nibbles, bits[1]);
    lk_text_printf(text, ")");
}

void lk_describe_place(lk_text *text, const lk_array *layout, const lk_place *place)
{
    const lk_value_bits type = lk_value_bits_of(layout->dtype);
    char where[256];
    lk_array_place(layout, place->index, where, sizeof where);
    lk_text_printf(text, "%s: ", where);
    describe_value(text, &type, place->got);
    lk_text_printf(text, " against ");
    describe_value(text, &type, place->want);
    if (type.infinity && place->ulp > 0)
        lk_text_printf(text, ", %" PRIu64 " ULP apart", place->ulp);
}

static void describe_kind(lk_text *text, const lk_difference *found, const lk_mismatches *kind,
                          const char *what)
{
    if (kind->count == 0)
        return;
    lk_text_printf(text, "%s%s %" PRIu64 " of %zu places, first at ", text->length ? "; " : "",
                   what, kind->count, lk_array_count(&found->layout));
    lk_describe_place(text, &found->layout, &kind->first);
}

lk_status lk_difference_verdict(const lk_difference *found, lk_error *err)
{
    if (found->mismatches == 0)
        return LK_OK;
    lk_text text = {0};
    describe_kind(&text, found, &found->values, "values differ in");
    if (found->values.count > 1) {
        lk_text_printf(&text, "; worst at ");
        lk_describe_place(&text, &found->layout, &found->worst);
    }
    describe_kind(&text, found, &found->nan_mask, "the NaN masks differ in");
    describe_kind(&text, found, &found->infinities, "there is an infinity in");
    lk_error_set(err, LK_ERR_CHECK, "%s", lk_text_string(&text));
    lk_text_free(&text);
    return LK_ERR_CHECK;
}

lk_status lk_require_values(uint64_t compared, uint64_t masked, lk_error *err)
{
    if (compared > 0)
        return LK_OK;
    if (masked == 0)
        return lk_fail(err, LK_ERR_CHECK, "nothing was compared: there are no values");
    return lk_fail(err, LK_ERR_CHECK, "nothing was compared: all %" PRIu64 " values are NaN",
                   masked);
}
