/* `ncu --csv`. The details page has a row for each launch and metric; the raw page has a row of
 * units and then a row for each launch. */
#include "nsight.h"

#include <internal/table.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char raw_duration[] = "gpu__time_duration.sum";

typedef struct {
    size_t id, process, kernel, metric, unit, value;
    bool raw;
    char raw_unit[32];
    lk_table launches, timed; /* of "process id" */
} page;

static void forget_launches(page *p)
{
    lk_table_clear(&p->launches);
    lk_table_clear(&p->timed);
}

static lk_status start_page(const lk_profile_source *source, const lk_csv *csv, page *p,
                            lk_error *err)
{
    forget_launches(p);
    *p = (page){.id = lk_csv_column(csv, "ID"),
                .process = lk_csv_column(csv, "Process ID"),
                .kernel = lk_csv_column(csv, "Kernel Name"),
                .metric = lk_csv_column(csv, "Metric Name"),
                .unit = lk_csv_column(csv, "Metric Unit"),
                .value = lk_csv_column(csv, "Metric Value")};
    p->raw = p->metric == LK_CSV_NO_COLUMN;
    if (p->raw)
        p->value = lk_csv_column(csv, raw_duration);
    if (p->value == LK_CSV_NO_COLUMN)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s, line %zu: no column holds kernel times; run ncu with --metrics %s",
                       source->path, lk_csv_line(csv), raw_duration);
    return LK_OK;
}

static lk_status finish_page(lk_profile_source *source, const page *p, lk_error *err)
{
    if (p->launches.count == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s: the kernel table has no rows", source->path);
    if (p->timed.count < p->launches.count)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s: %zu of its %zu launches have no duration; it is truncated, or ncu ran "
                       "without --metrics %s",
                       source->path, p->launches.count - p->timed.count, p->launches.count,
                       raw_duration);
    source->tables++;
    return LK_OK;
}

static lk_status note(lk_table *seen, const char *key, lk_error *err)
{
    return lk_table_add(seen, key, strlen(key))
               ? LK_OK
               : lk_fail(err, LK_ERR_MEMORY, "no memory for launches");
}

static bool holds_duration(const lk_csv *csv, const page *p)
{
    const char *metric = lk_csv_field(csv, p->metric);
    return (p->raw || strcasecmp(metric, "Duration") == 0 ||
            strcasecmp(metric, raw_duration) == 0) &&
           strcasecmp(lk_csv_field(csv, p->value), "n/a") != 0;
}

static lk_status read_row(lk_profile_source *source, lk_csv *csv, page *p, lk_error *err)
{
    const size_t fields = lk_csv_field_count(csv);
    /* On the details page, the rows of metrics end before the columns of rules. */
    if (p->raw)
        LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN, lk_csv_check_width(csv, err), err));
    if (fields <= p->value || fields <= p->kernel)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s, line %zu: the row ends after %zu fields; the file is truncated",
                       source->path, lk_csv_line(csv), fields);
    char key[128];
    (void)snprintf(key, sizeof key, "%.60s %.60s", lk_csv_field(csv, p->process),
                   lk_csv_field(csv, p->id));
    LK_TRY(note(&p->launches, key, err));
    if (!holds_duration(csv, p))
        return LK_OK;
    /* A launch may give its duration twice, under both names. */
    const size_t before = p->timed.count;
    double seconds;
    LK_TRY(lk_nsight_seconds(csv, p->value, p->raw ? p->raw_unit : lk_csv_field(csv, p->unit),
                             &seconds, err));
    LK_TRY(note(&p->timed, key, err));
    if (p->timed.count == before)
        return LK_OK;
    return lk_nsight_add(source, csv, p->kernel, seconds, 1, err);
}

static lk_status read_pages(lk_profile_source *source, lk_csv *csv, page *p, lk_error *err)
{
    LK_TRY(start_page(source, csv, p, err));
    for (;;) {
        bool found;
        LK_TRY(lk_csv_next(csv, &found, err));
        if (!found)
            return finish_page(source, p, err);
        const char *id = lk_csv_field(csv, p->id);
        if (strcasecmp(id, "ID") == 0) {
            LK_TRY(finish_page(source, p, err));
            LK_TRY(lk_csv_take_header(csv, err));
            LK_TRY(start_page(source, csv, p, err));
        } else if (p->raw && !*id && !*p->raw_unit) {
            (void)snprintf(p->raw_unit, sizeof p->raw_unit, "%s", lk_csv_field(csv, p->value));
        } else if (lk_nsight_row_has_number(csv)) {
            LK_TRY(read_row(source, csv, p, err));
        }
    }
}

lk_status lk_read_nsight_compute(lk_profile_source *source, lk_csv *csv, lk_error *err)
{
    page p = {0};
    const lk_status status = read_pages(source, csv, &p, err);
    forget_launches(&p);
    return status;
}
