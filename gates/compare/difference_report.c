/* One compared pair of arrays as a check, a histogram and a few lines for a person. */
#include "difference_report.h"

#include <inttypes.h>
#include <math.h>

enum { BAR_WIDTH = 30 };

static void add_place(lk_details *details, const char *key, const lk_array *layout, size_t index)
{
    uint64_t place[LK_MAX_RANK];
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        place[axis] = index % layout->shape[axis];
        index /= layout->shape[axis];
    }
    lk_details_integers(details, key, place, (size_t)layout->rank);
}

static void add_mismatches(lk_details *check, const char *key, const lk_difference *found,
                           const lk_mismatches *kind)
{
    lk_details *entry = lk_details_group(check, key);
    lk_details_number(entry, "count", (double)kind->count);
    if (kind->count > 0)
        add_place(entry, "first", &found->layout, kind->first.index);
}

static void bin_label(size_t bin, char label[48])
{
    const uint64_t least = bin ? UINT64_C(1) << (bin - 1) : 0;
    if (bin < 2)
        (void)snprintf(label, 48, "%" PRIu64, least);
    else if (bin <= 20)
        (void)snprintf(label, 48, "%" PRIu64 " to %" PRIu64, least, 2 * least - 1);
    else
        (void)snprintf(label, 48, "2^%u to 2^%u - 1", (unsigned)bin - 1, (unsigned)bin);
}

static void report_histogram(const char *name, const lk_difference *found, lk_details *check,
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
    for (size_t bin = 0; bin < LK_ULP_BINS; bin++) {
        const uint64_t count = found->ulp_histogram[bin];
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
    add_place(check, "worst", &found->layout, found->worst.index);
    lk_details_integers(check, "ulp_histogram", found->ulp_histogram,
                        (size_t)(LK_ULP_BINS - __builtin_clzll(found->max_ulp | 1)));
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

void lk_report_array(const char *name, lk_check_status status, const char *message,
                     lk_text *listing, lk_result *result)
{
    lk_result_check(result, name, status, "%s", message);
    lk_text_printf(listing, "%s  %s: %s\n", lk_check_status_name(status), name, message);
}

void lk_report_difference(const char *name, const lk_difference *found, lk_text *listing,
                          lk_result *result)
{
    lk_text message = {0};
    const lk_check_status status = judge(found, &message);
    lk_report_array(name, status, lk_text_string(&message), listing, result);
    lk_details *check = lk_result_details(result);
    lk_text_free(&message);
    add_mismatches(check, "values", found, &found->values);
    add_mismatches(check, "nan_mask", found, &found->nan_mask);
    add_mismatches(check, "infinities", found, &found->infinities);
    if (found->values.count + found->tolerated > 0)
        report_histogram(name, found, check, listing, result);
}
