#include "nsight.h"

#include "time_unit.h"

#include <lockstep/number.h>

#include <math.h>
#include <stdio.h>

bool lk_nsight_row_has_number(const lk_csv *csv)
{
    double value;
    for (size_t i = 0; i < lk_csv_field_count(csv); i++)
        if (lk_number_parse(lk_csv_field(csv, i), '.', &value) ||
            lk_number_parse(lk_csv_field(csv, i), ',', &value))
            return true;
    return false;
}

bool lk_nsight_is_log_line(const lk_csv *csv)
{
    return lk_csv_filled_count(csv) < 3 && !lk_nsight_row_has_number(csv);
}

size_t lk_nsight_time_column(const lk_csv *csv, const char *title, const char **unit)
{
    static const char *const units[] = {"ns",   "us",   "\u00b5s", "\u03bcs", "ms",     "s",
                                        "nsec", "usec", "msec",    "sec",     "seconds"};
    size_t column = lk_csv_column(csv, title);
    *unit = "ns";
    for (size_t i = 0; i < LK_COUNT(units) && column == LK_CSV_NO_COLUMN; i++) {
        char full[64];
        (void)snprintf(full, sizeof full, "%s (%s)", title, units[i]);
        column = lk_csv_column(csv, full);
        *unit = units[i];
    }
    return column;
}

size_t lk_nsight_trace_duration(const lk_csv *csv, const char **unit)
{
    /* The trace of API calls has the same columns, and the caller's process. */
    const bool is_trace = lk_csv_column(csv, "CorrId") != LK_CSV_NO_COLUMN &&
                          lk_csv_column(csv, "Name") != LK_CSV_NO_COLUMN &&
                          lk_csv_column(csv, "Pid") == LK_CSV_NO_COLUMN;
    return is_trace ? lk_nsight_time_column(csv, "Duration", unit) : LK_CSV_NO_COLUMN;
}

/* If `whole`, three digits after a point or a comma are thousands, whatever the file's locale. */
static lk_status read_amount(lk_csv *csv, size_t column, bool whole, double *value, lk_error *err)
{
    const char *text = lk_csv_field(csv, column);
    int64_t integer;
    if (whole && (lk_number_parse_integer(text, '.', &integer) ||
                  lk_number_parse_integer(text, ',', &integer)))
        *value = (double)integer;
    else
        LK_TRY(lk_csv_number(csv, column, value, err));
    if (!(*value >= 0 && *value <= 0x1p63))
        return lk_fail(err, LK_ERR_INPUT, "expected 0 or more, found \"%.40s\"", text);
    return LK_OK;
}

lk_status lk_nsight_count(lk_csv *csv, size_t column, uint64_t *count, lk_error *err)
{
    double value = 0;
    lk_status status = read_amount(csv, column, true, &value, err);
    if (status == LK_OK && value != floor(value))
        status = lk_fail(err, LK_ERR_INPUT, "expected a whole number, found %g", value);
    *count = status == LK_OK ? (uint64_t)value : 0;
    return lk_csv_locate(csv, column, status, err);
}

lk_status lk_nsight_seconds(lk_csv *csv, size_t column, const char *unit, double *seconds,
                            lk_error *err)
{
    const double per_second = lk_time_units_per_second(unit);
    if (per_second == 0)
        return lk_csv_locate(
            csv, column, lk_fail(err, LK_ERR_INPUT, "unknown unit of time \"%.40s\"", unit), err);
    double value = 0;
    const lk_status status = read_amount(csv, column, per_second == 1e9, &value, err);
    *seconds = value / per_second;
    return lk_csv_locate(csv, column, status, err);
}

lk_status lk_nsight_add(lk_profile_source *source, lk_csv *csv, size_t column, double seconds,
                        uint64_t calls, lk_error *err)
{
    const char *name = lk_csv_name(csv, column);
    const lk_status status = *name ? lk_kernel_table_add(source->table, name, seconds, calls, err)
                                   : lk_fail(err, LK_ERR_INPUT, "the kernel has no name");
    return lk_csv_locate(csv, column, status, err);
}
