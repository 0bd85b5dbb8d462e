/* One compared pair of arrays as a check, a histogram and a few lines for a person. */
#include "difference_report.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum { BAR_WIDTH = 30 };

static json_t *index_json(const lk_array *layout, size_t index)
{
    json_t *place = json_array();
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        (void)json_array_insert_new(place, 0,
                                    json_integer((json_int_t)(index % layout->shape[axis])));
        index /= layout->shape[axis];
    }
    return place;
}

static void add_mismatches(json_t *check, const char *key, const lk_difference *found,
                           const lk_mismatches *kind)
{
    json_t *entry = json_pack("{sI}", "count", (json_int_t)kind->count);
    if (kind->count > 0)
        (void)json_object_set_new(entry, "first", index_json(&found->layout, kind->first.index));
    (void)json_object_set_new(check, key, entry);
}

static void bin_label(size_t bin, char label[48])
{
    const uint64_t least = bin ? UINT64_C(1) << (bin - 1) : 0;
    if (bin < 2)
        (void)snprintf(label, 48, "%" PRIu64, least);
    else if (bin <= 20)
        (void)snprintf(label, 48, "%" PRIu64 " to %" PRIu64, least, 2 * least - 1);
    else
        (void)snprintf(label, 48, "2^%zu to 2^%zu - 1", bin - 1, bin);
}

static void report_histogram(const char *name, const lk_difference *found, json_t *check,
                             lk_text *listing, lk_result *result)
{
    const char *unit = lk_value_bits_of(found->layout.dtype).infinity ? "ULP apart" : "Apart by";
    lk_text_printf(listing, "      largest difference: %.3g absolute, %.3g relative\n%26s %14s\n",
                   found->max_absolute, found->max_relative, unit, "Values");
    lk_text title = {0};
    char columns[64];
    lk_text_printf(&title, "Differences in %s", name);
    (void)snprintf(columns, sizeof columns, "%s|Values|Share (%%)", unit);
    lk_exhibit *table = lk_result_table(result, lk_text_string(&title), columns);
    json_t *counts = json_array();
    for (size_t bin = 0; bin < LK_ULP_BINS; bin++) {
        const uint64_t count = found->ulp_histogram[bin];
        if (bin == 0 || found->max_ulp >> (bin - 1))
            (void)json_array_append_new(counts, json_integer((json_int_t)count));
        if (count == 0)
            continue;
        char label[48];
        bin_label(bin, label);
        const double share = (double)count / (double)found->compared;
        lk_text_printf(listing, "%26s %14" PRIu64 "  ", label, count);
        for (int i = 0; i < (int)ceil(share * BAR_WIDTH); i++)
            lk_text_append(listing, "#", 1);
        lk_text_append(listing, "\n", 1);
        lk_exhibit_row(table, "suf", label, count, 100 * share);
    }
    (void)json_object_set_new(check, "worst", index_json(&found->layout, found->worst.index));
    (void)json_object_set_new(check, "ulp_histogram", counts);
    lk_text_free(&title);
}

static lk_check_status judge(const lk_difference *found, lk_text *message)
{
    lk_error cause;
    lk_describe_layout(message, &found->layout);
    if (lk_difference_verdict(found, &cause) != LK_OK ||
        lk_require_values(found->compared, found->masked, &cause) != LK_OK) {
        lk_text_printf(message, ": %s", cause.message);
        return found->mismatches > 0 ? LK_FAIL : LK_SKIP;
    }
    lk_text_printf(message, ": the same bits in %" PRIu64 " of %zu places",
                   found->compared - found->tolerated, lk_array_count(&found->layout));
    if (found->masked > 0)
        lk_text_printf(message, ", NaN on both sides in %" PRIu64, found->masked);
    if (found->tolerated > 0) {
        lk_text_printf(message, ", within the tolerance in %" PRIu64 "; worst at ",
                       found->tolerated);
        lk_describe_place(message, &found->layout, &found->worst);
    }
    return LK_PASS;
}

json_t *lk_report_array(const char *name, lk_check_status status, const char *message,
                        lk_text *listing, lk_result *result)
{
    json_t *check = lk_result_check(result, name, status, "%s", message);
    lk_text_printf(listing, "%s  %s: %s\n", lk_check_status_name(status), name, message);
    return check;
}

void lk_report_difference(const char *name, const lk_difference *found, lk_text *listing,
                          lk_result *result)
{
    lk_text message = {0};
    const lk_check_status status = judge(found, &message);
    json_t *check = lk_report_array(name, status, lk_text_string(&message), listing, result);
    lk_text_free(&message);
    add_mismatches(check, "values", found, &found->values);
    add_mismatches(check, "nan_mask", found, &found->nan_mask);
    add_mismatches(check, "infinities", found, &found->infinities);
    if (found->values.count + found->tolerated > 0)
        report_histogram(name, found, check, listing, result);
}
