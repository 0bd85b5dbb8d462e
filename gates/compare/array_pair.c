/* One pair of arrays from files: its tolerance, its check and its picture. */
#include "array_stream.h"
#include "difference_map.h"
#include "difference_report.h"
#include "file_comparison.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_PICTURES = 8 };

static void add_to_total(lk_difference *total, const lk_difference *found)
{
    total->compared += found->compared;
    total->masked += found->masked;
    total->mismatches += found->mismatches;
    total->values.count += found->values.count;
    total->nan_mask.count += found->nan_mask.count;
    total->infinities.count += found->infinities.count;
    total->tolerated += found->tolerated;
    total->max_ulp = found->max_ulp > total->max_ulp ? found->max_ulp : total->max_ulp;
    total->max_absolute = fmax(total->max_absolute, found->max_absolute);
    total->max_relative = fmax(total->max_relative, found->max_relative);
}

/* The file shows the first array until one fails, and then that one. */
static lk_status draw(lk_file_comparison *c, const char *name, const lk_map *map,
                      const lk_difference *found, lk_error *err)
{
    const bool fails = found->mismatches > 0;
    const bool to_file = c->options->png && (!c->png_drawn || (fails && !c->png_shows_failure));
    const bool to_result =
        c->options->pictures && (fails || found->tolerated > 0) && c->pictures++ < MOST_PICTURES;
    if (!to_file && !to_result)
        return LK_OK;
    c->png_drawn |= to_file;
    c->png_shows_failure |= fails;
    lk_text title = {0}, legend = {0};
    lk_text_printf(&title, "Where %s differs", name);
    const lk_status status =
        lk_map_draw(map, to_file ? c->options->png : NULL, to_result ? c->result : NULL,
                    lk_text_string(&title), &legend, err);
    if (status == LK_OK && to_file)
        lk_text_printf(c->listing, "      %s: %s\n", c->options->png, lk_text_string(&legend));
    lk_text_free(&title);
    lk_text_free(&legend);
    return status;
}

static lk_tolerance tolerance_for(lk_file_comparison *c, const char *name,
                                  const lk_stored_array *stored)
{
    lk_tolerance tolerance = lk_tolerance_of(c->options, name, c->rule_used);
    if (stored->is_text ||
        (stored->is_structure && !lk_value_bits_of(stored->layout.dtype).infinity))
        return (lk_tolerance){0};
    if (stored->is_structure)
        tolerance.atol = 0;
    /* A tolerance is meant for what packed values stand for. */
    if (fabs(stored->scale) > 0)
        tolerance.atol /= fabs(stored->scale);
    if (stored->offset != 0)
        tolerance.rtol = 0;
    tolerance.allow_inf |= stored->describes;
    return tolerance;
}

static void report_texts(lk_file_comparison *c, const char *name, const lk_difference *found,
                         const lk_array_file *got, const lk_array_file *want)
{
    const lk_place *first = &found->values.first;
    char place[256];
    lk_array_place(&found->layout, first->index, place, sizeof place);
    lk_error words;
    lk_error_set(&words, LK_OK, "the same text in %" PRIu64 " places", found->compared);
    if (found->mismatches)
        lk_error_set(&words, LK_ERR_CHECK,
                     "the text differs in %" PRIu64 " of %" PRIu64
                     " places, first at %s: \"%s\" against \"%s\"",
                     found->mismatches, found->compared, place,
                     lk_array_file_text(got, first->got[0]) ?: "...",
                     lk_array_file_text(want, first->want[0]) ?: "...");
    lk_report_array(name, found->mismatches ? LK_FAIL : LK_PASS, words.message, c->listing,
                    c->result);
}

static lk_status begin(lk_comparison *comparison, const lk_stored_array *got,
                       const lk_stored_array *want, lk_tolerance tolerance, lk_error *err)
{
    if (got->is_text != want->is_text)
        return lk_fail(err, LK_ERR_CHECK, "the types differ: %s against %s",
                       got->is_text ? "text" : "numbers", want->is_text ? "text" : "numbers");
    return lk_comparison_begin(comparison, &got->layout, &want->layout, &tolerance, err);
}

/* What only describes the data is not mentioned while it agrees, and does not count as compared. */
static void report(lk_file_comparison *c, const char *name, const lk_selected_array *got,
                   const lk_selected_array *want, const lk_difference *found)
{
    if (want->stored.describes && found->mismatches + found->tolerated == 0)
        return;
    lk_difference counted = *found;
    if (want->stored.describes)
        counted.compared = counted.masked = 0;
    if (want->stored.is_text) {
        report_texts(c, name, found, got->file, want->file);
        counted.max_absolute = counted.max_relative = 0;
        counted.max_ulp = 0;
    } else {
        lk_report_difference(name, found, c->listing, c->result);
    }
    add_to_total(&c->total, &counted);
}

lk_status lk_compare_array_pair(lk_file_comparison *c, lk_array_in_file got, lk_array_in_file want,
                                const char *name, lk_error *err)
{
    lk_selected_array a = {.file = got.file}, b = {.file = want.file};
    (void)lk_tolerance_of(c->options, name, c->rule_used);
    LK_TRY(lk_array_file_select(got.file, got.index, &a.stored, err));
    LK_TRY(lk_array_file_select(want.file, want.index, &b.stored, err));
    lk_comparison comparison;
    lk_error cause;
    if (begin(&comparison, &a.stored, &b.stored, tolerance_for(c, name, &b.stored), &cause) !=
        LK_OK) {
        lk_report_array(name, LK_FAIL, cause.message, c->listing, c->result);
        return LK_OK;
    }
    lk_map map = {0};
    const bool wanted = c->options->png || (c->options->pictures && c->pictures < MOST_PICTURES);
    const bool mapped = wanted && !b.stored.is_text && !b.stored.describes;
    lk_status status = mapped ? lk_map_observe(&map, &comparison, err) : LK_OK;
    if (status == LK_OK)
        status = lk_stream_arrays(&a, &b, &comparison, err);
    if (status == LK_OK) {
        report(c, name, &a, &b, &comparison.found);
        status = mapped ? draw(c, name, &map, &comparison.found, err) : LK_OK;
    }
    lk_map_free(&map);
    return status;
}
