/* `nsys stats --report cuda_gpu_trace --format csv`: a row for each launch, copy and fill. */
#include "nsight.h"

#include <internal/convert.h>

lk_status lk_read_nsight_trace(lk_profile_source *source, lk_csv *csv, lk_error *err)
{
    const char *unit = NULL;
    for (size_t duration = lk_nsight_trace_duration(csv, &unit), name = lk_csv_column(csv, "Name"),
                rows = 0;
         ;) {
        bool found;
        LK_TRY(lk_csv_next(csv, &found, err));
        if (!found)
            return LK_OK;
        if (lk_nsight_is_log_line(csv))
            continue;
        if (!lk_nsight_row_has_number(csv)) {
            LK_TRY(lk_csv_take_header(csv, err));
            duration = lk_nsight_trace_duration(csv, &unit);
            name = lk_csv_column(csv, "Name");
            rows = 0;
        } else if (duration != LK_CSV_NO_COLUMN &&
                   !lk_starts_with(lk_csv_field(csv, name), "[CUDA ")) {
            double seconds;
            LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN, lk_csv_check_width(csv, err), err));
            LK_TRY(lk_nsight_seconds(csv, duration, unit, &seconds, err));
            LK_TRY(lk_nsight_add(source, csv, name, seconds, 1, err));
            source->tables += rows++ == 0;
        }
    }
}
