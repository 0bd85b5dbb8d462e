#include <lockstep/compare_files.h>

#include "difference_map.h"
#include "difference_report.h"
#include <internal/warning.h>
#include <math.h>

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHED_CHUNK_BYTES = 128 << 10, /* both stay in the cache between being read and compared */
    THREAD_CHUNK_BYTES = 4 << 20,   /* worth starting a thread for */
    MOST_PICTURES = 8
};

typedef struct {
    const char *path;
    lk_array_file *file;
    lk_stored_array stored;
    unsigned char *whole; /* the selected array in C order, if it had to be loaded */
    unsigned char *chunk;
    /* For fetch: which values to get, where they then are, and what went wrong. */
    size_t start, count;
    const void *values;
    lk_error error;
} side;

typedef struct {
    side got, want;
    const lk_compare_files_options *options;
    lk_text *listing;
    lk_result *result;
    lk_difference total; /* the counts and maxima over all arrays */
    size_t pictures;
    bool png_drawn, png_shows_failure;
} file_pair;

static lk_status load_whole(side *s, lk_error *err)
{
    s->whole = malloc(lk_array_bytes(&s->stored.layout));
    if (!s->whole)
        return lk_fail(err, LK_ERR_MEMORY,
                       "no memory to turn %zu bytes of %s from Fortran order to C order; save both "
                       "files in one order",
                       lk_array_bytes(&s->stored.layout), s->path);
    return lk_array_file_load(s->file, s->whole, err);
}

static void *fetch(void *context)
{
    side *s = context;
    s->values = s->whole ? s->whole + s->start * lk_dtype_size(s->stored.layout.dtype) : s->chunk;
    if (!s->whole)
        (void)lk_array_file_read(s->file, s->chunk, s->count, &s->error);
    return NULL;
}

static lk_status fetch_both(file_pair *s, bool side_by_side, lk_error *err)
{
    pthread_t thread;
    const bool threaded = side_by_side && pthread_create(&thread, NULL, fetch, &s->want) == 0;
    (void)fetch(&s->got);
    if (threaded)
        (void)pthread_join(thread, NULL);
    else
        (void)fetch(&s->want);
    const lk_error *cause = s->got.error.status != LK_OK ? &s->got.error : &s->want.error;
    return cause->status == LK_OK ? LK_OK : lk_fail(err, cause->status, "%s", cause->message);
}

static lk_status stream(file_pair *s, lk_comparison *comparison, lk_error *err)
{
    comparison->fortran_order = s->got.stored.fortran_order && s->want.stored.fortran_order;
    if (s->got.stored.fortran_order != s->want.stored.fortran_order)
        LK_TRY(load_whole(s->got.stored.fortran_order ? &s->got : &s->want, err));
    /* Inflating a member and checking its CRC cost far more than comparing it. */
    const lk_array *layout = &s->got.stored.layout;
    const bool side_by_side = lk_array_file_is_archive(s->got.file) &&
                              lk_array_file_is_archive(s->want.file) &&
                              lk_array_bytes(layout) > THREAD_CHUNK_BYTES;
    const size_t total = lk_array_count(layout);
    const size_t most =
        (side_by_side ? THREAD_CHUNK_BYTES : CACHED_CHUNK_BYTES) / lk_dtype_size(layout->dtype);
    for (size_t done = 0; done < total; done += most) {
        s->got.start = s->want.start = done;
        s->got.count = s->want.count = total - done < most ? total - done : most;
        LK_TRY(fetch_both(s, side_by_side, err));
        lk_comparison_feed(comparison, s->got.values, s->want.values, s->got.count);
    }
    return LK_OK;
}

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
static lk_status draw(file_pair *s, const char *name, const lk_map *map, const lk_difference *found,
                      lk_error *err)
{
    const bool fails = found->mismatches > 0;
    const bool to_file = s->options->png && (!s->png_drawn || (fails && !s->png_shows_failure));
    const bool to_result =
        s->options->pictures && (fails || found->tolerated > 0) && s->pictures++ < MOST_PICTURES;
    if (!to_file && !to_result)
        return LK_OK;
    s->png_drawn |= to_file;
    s->png_shows_failure |= fails;
    lk_text title = {0}, legend = {0};
    lk_text_printf(&title, "Where %s differs", name);
    const lk_status status =
        lk_map_draw(map, to_file ? s->options->png : NULL, to_result ? s->result : NULL,
                    lk_text_string(&title), &legend, err);
    if (status == LK_OK && to_file)
        lk_text_printf(s->listing, "      %s: %s\n", s->options->png, lk_text_string(&legend));
    lk_text_free(&title);
    lk_text_free(&legend);
    return status;
}

static lk_status compare_pair(file_pair *s, size_t got, size_t want, const char *name,
                              lk_error *err)
{
    LK_TRY(lk_array_file_select(s->got.file, got, &s->got.stored, err));
    LK_TRY(lk_array_file_select(s->want.file, want, &s->want.stored, err));
    lk_comparison comparison;
    lk_error cause;
    if (lk_comparison_begin(&comparison, &s->got.stored.layout, &s->want.stored.layout,
                            &s->options->tolerance, &cause) != LK_OK) {
        (void)lk_report_array(name, LK_FAIL, cause.message, s->listing, s->result);
        return LK_OK;
    }
    lk_map map = {0};
    const bool mapped = s->options->png || s->options->pictures;
    lk_status status = mapped ? lk_map_observe(&map, &comparison, err) : LK_OK;
    if (status == LK_OK)
        status = stream(s, &comparison, err);
    if (status == LK_OK) {
        lk_report_difference(name, &comparison.found, s->listing, s->result);
        add_to_total(&s->total, &comparison.found);
        status = mapped ? draw(s, name, &map, &comparison.found, err) : LK_OK;
    }
    lk_map_free(&map);
    free(s->got.whole);
    free(s->want.whole);
    s->got.whole = s->want.whole = NULL;
    return status;
}

/* Fails each array of `one` that `other` lacks. It is opened all the same, so that a pickle or a
 * damaged member is an error. */
static lk_status report_unpaired(file_pair *s, side *one, const side *other, lk_error *err)
{
    for (size_t i = 0, index; i < lk_array_file_count(one->file); i++) {
        const char *name = lk_array_file_name(one->file, i);
        if (lk_array_file_find(other->file, name, &index))
            continue;
        LK_TRY(lk_array_file_select(one->file, i, &one->stored, err));
        lk_error cause;
        lk_error_set(&cause, LK_ERR_CHECK, "it is in %s, but missing from %s", one->path,
                     other->path);
        (void)lk_report_array(*name ? name : "array", LK_FAIL, cause.message, s->listing,
                              s->result);
    }
    return LK_OK;
}

static lk_status compare_all(file_pair *s, lk_error *err)
{
    const lk_array_file *got = s->got.file, *want = s->want.file;
    /* An array with no name pairs with the only one of an archive. */
    if (lk_array_file_count(got) == 1 && lk_array_file_count(want) == 1 &&
        !(lk_array_file_is_archive(got) && lk_array_file_is_archive(want)))
        return compare_pair(s, 0, 0, "array", err);
    for (size_t i = 0, index; i < lk_array_file_count(got); i++)
        if (lk_array_file_find(want, lk_array_file_name(got, i), &index))
            LK_TRY(compare_pair(s, i, index, lk_array_file_name(got, i), err));
    LK_TRY(report_unpaired(s, &s->got, &s->want, err));
    return report_unpaired(s, &s->want, &s->got, err);
}

static void conclude(const file_pair *s, size_t failures_before)
{
    const lk_difference *total = &s->total;
    lk_error cause;
    if (lk_result_count(s->result, LK_FAIL) == failures_before &&
        lk_require_values(total->compared, total->masked, &cause) != LK_OK)
        (void)lk_report_array("all arrays", LK_FAIL, cause.message, s->listing, s->result);
    if (s->options->png && !s->png_drawn)
        lk_result_finding(s->result, LK_WARNING,
                          "%s was not drawn: no two arrays have the same type and shape",
                          s->options->png);
    lk_result_metric(s->result, "compared", (double)total->compared);
    lk_result_metric(s->result, "mismatches", (double)total->mismatches);
    lk_result_metric(s->result, "value_mismatches", (double)total->values.count);
    lk_result_metric(s->result, "nan_mask_mismatches", (double)total->nan_mask.count);
    lk_result_metric(s->result, "infinities", (double)total->infinities.count);
    lk_result_metric(s->result, "tolerated", (double)total->tolerated);
    lk_result_metric(s->result, "max_ulp", (double)total->max_ulp);
    lk_result_metric(s->result, "max_absolute", total->max_absolute);
    lk_result_metric(s->result, "max_relative", total->max_relative);
}

static lk_status compare_files(file_pair *s, lk_error *err)
{
    const size_t failures_before = lk_result_count(s->result, LK_FAIL);
    LK_TRY(lk_tolerance_check(&s->options->tolerance, err));
    LK_TRY(lk_array_file_open(s->got.path, s->options->raw, &s->got.file, err));
    LK_TRY(lk_array_file_open(s->want.path, s->options->raw, &s->want.file, err));
    LK_TRY(compare_all(s, err));
    conclude(s, failures_before);
    return LK_OK;
}

lk_status lk_compare_files(const char *got_path, const char *want_path,
                           const lk_compare_files_options *options, lk_text *listing,
                           lk_result *result, lk_error *err)
{
    unsigned char *chunks = aligned_alloc(4096, 2 * THREAD_CHUNK_BYTES);
    if (!chunks)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to compare %s with %s", got_path, want_path);
    file_pair s = {.got = {.path = got_path, .chunk = chunks},
                   .want = {.path = want_path, .chunk = chunks + THREAD_CHUNK_BYTES},
                   .options = options,
                   .listing = listing,
                   .result = result};
    const lk_status status = compare_files(&s, err);
    lk_array_file_close(s.got.file);
    lk_array_file_close(s.want.file);
    free(chunks);
    return status;
}
