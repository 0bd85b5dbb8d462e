/* Two files or folders, and the verdict on all of their arrays. */
#include "difference_report.h"
#include "file_comparison.h"

#include <internal/warning.h>

#include <stdlib.h>
#include <sys/stat.h>

static void conclude(const lk_file_comparison *s, size_t failures_before)
{
    const lk_difference *total = &s->total;
    lk_error cause;
    if (lk_result_count(s->result, LK_FAIL) == failures_before &&
        lk_require_values(total->compared, total->masked, &cause) != LK_OK)
        lk_report_array("all arrays", LK_FAIL, cause.message, s->listing, s->result);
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

static bool is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static lk_status compare(lk_file_comparison *c, const char *got, const char *want, lk_error *err)
{
    const size_t failures_before = lk_result_count(c->result, LK_FAIL);
    LK_TRY(lk_rules_check(c->options, err));
    if (is_folder(got) != is_folder(want))
        return lk_fail(err, LK_ERR_INPUT, "%s is a folder, but %s is not",
                       is_folder(got) ? got : want, is_folder(got) ? want : got);
    if (is_folder(got))
        lk_compare_folders(c, got, want);
    else
        lk_compare_file_pair(c, got, want, "");
    if (c->fault.status != LK_OK)
        return lk_fail(err, c->fault.status, "%s", c->fault.message);
    conclude(c, failures_before);
    return lk_rules_check_used(c->options, c->rule_used, "array", err);
}

lk_status lk_compare_files(const char *got_path, const char *want_path,
                           const lk_compare_files_options *options, lk_text *listing,
                           lk_result *result, lk_error *err)
{
    lk_file_comparison c = {.options = options,
                            .listing = listing,
                            .result = result,
                            .rule_used = calloc(options->rule_count + 1, sizeof(bool))};
    if (!c.rule_used)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to compare %s with %s", got_path, want_path);
    const lk_status status = compare(&c, got_path, want_path, err);
    free(c.rule_used);
    return status;
}
