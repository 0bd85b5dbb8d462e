/* `nsys stats --report cuda_gpu_kern_sum --format csv`, among log lines and other reports. */
#include "nsight.h"

#include <math.h>
#include <string.h>

/* A table whose rows account for less than this, in percent, is refused as truncated. So is
 * one that misses any share and ends in the middle of a line. */
static const double least_share = 90;

typedef struct {
    bool is_kernels;
    size_t line, rows;
    size_t name, time, instances, share;
    const char *unit;
    double share_sum;
    bool shares_known, shares_have_decimals;
} report;

static report start_report(const lk_csv *csv)
{
    report r = {.line = lk_csv_line(csv),
                .name = lk_csv_column(csv, "Name"),
                .instances = lk_csv_column(csv, "Instances"),
                .share = lk_csv_column(csv, "Time (%)"),
                .shares_known = true};
    r.time = lk_nsight_time_column(csv, "Total Time", &r.unit);
    r.is_kernels =
        r.name != LK_CSV_NO_COLUMN && r.time != LK_CSV_NO_COLUMN && r.instances != LK_CSV_NO_COLUMN;
    /* The summaries of NVTX ranges, of mixed operations and of MPI calls add one of these. */
    static const char *const foreign[] = {"Style", "Category", "Source"};
    for (size_t i = 0; i < LK_COUNT(foreign); i++)
        r.is_kernels &= lk_csv_column(csv, foreign[i]) == LK_CSV_NO_COLUMN;
    return r;
}

static lk_status read_row(lk_profile_source *source, lk_csv *csv, report *r, lk_error *err)
{
    LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN, lk_csv_check_width(csv, err), err));
    double seconds, share = 0;
    uint64_t calls;
    r->shares_known &= lk_csv_number(csv, r->share, &share, NULL) == LK_OK;
    r->shares_have_decimals |= share != floor(share);
    r->share_sum += share;
    r->rows++;
    LK_TRY(lk_nsight_seconds(csv, r->time, r->unit, &seconds, err));
    LK_TRY(lk_nsight_count(csv, r->instances, &calls, err));
    return lk_nsight_add(source, csv, r->name, seconds, calls, err);
}

/* The format has no total, so the percentages are the only sign of missing rows. */
static lk_status finish_report(lk_profile_source *source, const report *r, lk_error *err)
{
    if (!r->is_kernels)
        return LK_OK;
    if (r->rows == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s, line %zu: the kernel table has no rows",
                       source->path, r->line);
    source->tables++;
    const double rounding = (double)r->rows * (r->shares_have_decimals ? 0.0501 : 1);
    const double most = r->share_sum + rounding;
    if (r->shares_known && r->share_sum - rounding > 150)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s: the rows under line %zu add up to %.1f%% of kernel time; is one of "
                       "them a total?",
                       source->path, r->line, r->share_sum);
    const bool open_ended = !strchr("\r\n\"", source->text[strlen(source->text) - 1]);
    if (!r->shares_known || most >= 100) {
        if (open_ended)
            lk_text_printf(&source->table->warnings,
                           "%s ends in the middle of a line, so some rows may be missing\n",
                           source->path);
        return LK_OK;
    }
    if (most < least_share || open_ended)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s is truncated: the rows under line %zu add up to %.1f%% of kernel time",
                       source->path, r->line, r->share_sum);
    lk_text_printf(&source->table->warnings,
                   "%s: the rows add up to %.1f%% of kernel time, so some may be missing\n",
                   source->path, r->share_sum);
    return LK_OK;
}

lk_status lk_read_nsight_systems(lk_profile_source *source, lk_csv *csv, lk_error *err)
{
    report r = start_report(csv);
    for (;;) {
        bool found;
        LK_TRY(lk_csv_next(csv, &found, err));
        if (!found)
            return finish_report(source, &r, err);
        if (lk_nsight_row_has_number(csv)) {
            if (r.is_kernels)
                LK_TRY(read_row(source, csv, &r, err));
        } else if (lk_csv_filled_count(csv) >= 3) {
            LK_TRY(finish_report(source, &r, err));
            LK_TRY(lk_csv_take_header(csv, err));
            r = start_report(csv);
        }
    }
}
