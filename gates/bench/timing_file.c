/* The output folder and timing.json. */
#include "harness.h"

#include <lockstep/file.h>
#include <lockstep/result_file.h>
#include <lockstep/version.h>

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

lk_status lk_bench_prepare_folder(const char *folder, lk_error *err)
{
    LK_TRY(lk_folder_create(folder, err));
    DIR *listing = access(folder, W_OK) == 0 ? opendir(folder) : NULL;
    if (!listing)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot write in %s: %s", folder, strerror(errno));
    lk_status status = LK_OK;
    for (const struct dirent *entry; status == LK_OK && (entry = readdir(listing));)
        if (fnmatch("@(.|..|result?(.previous|.refused).json|junit.xml)", entry->d_name,
                    FNM_EXTMATCH) != 0)
            status = lk_fail(err, LK_ERR_ARGUMENT,
                             "the output folder must be new or empty, and %s holds %s", folder,
                             entry->d_name);
    closedir(listing);
    return status;
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* `event_id` is the row's place in the timeline, which holds only the times that count. */
static json_t *row_json(const lk_bench_plan *plan, const lk_bench_record *record,
                        const lk_bench_row *row, size_t event_id)
{
    const lk_bench_variant *variant = &plan->variants[row->variant];
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, row->checksum);
    const bool timed = row->wall_seconds > 0;
    return json_pack(
        "{s:o, s:o, s:I, s:o, s:s, s:b, s:b, s:b, s:b, s:s?, s:o, s:o, s:o, s:f}", "variant",
        lk_result_string(variant->name), "case", lk_result_string(lk_bench_case(variant)), "repeat",
        (json_int_t)row->repeat, "event_id",
        row->valid ? json_integer((json_int_t)event_id) : json_null(), "measured_on",
        lk_bench_measured_on(variant, record), "valid", row->valid, "healthy", row->healthy,
        "timing_only", variant->timing_only, "force_history_valid",
        variant->force_history_valid && row->valid, "checksum", row->checksum ? checksum : NULL,
        "wall_seconds", number_or_null(timed ? row->wall_seconds : NAN), "gpu_seconds",
        number_or_null(timed && !variant->on_host ? row->gpu_end.wall - row->gpu_start.wall : NAN),
        "compute_seconds", number_or_null(row->compute_seconds > 0 ? row->compute_seconds : NAN),
        "work", variant->work);
}

static json_t *spread_json(const lk_bench_plan *plan, const lk_bench_record *record, size_t index)
{
    const lk_bench_variant *variant = &plan->variants[index];
    const lk_spread wall = lk_bench_wall(record, index);
    return json_pack("{s:o, s:s, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "variant",
                     lk_result_string(variant->name), "measured_on",
                     lk_bench_measured_on(variant, record), "count", (json_int_t)wall.count,
                     "median_seconds", number_or_null(wall.median), "mean_seconds",
                     number_or_null(wall.mean), "least_seconds", number_or_null(wall.least),
                     "most_seconds", number_or_null(wall.most), "deviation_seconds",
                     number_or_null(wall.deviation), "work_per_second",
                     number_or_null(variant->work / wall.median), "ceiling_ratio",
                     number_or_null(lk_bench_ceiling_ratio(variant, record, wall.median)));
}

static json_t *device_json(const lk_bench_target *target)
{
    const double ceiling = target->copy_bytes_per_second;
    return json_pack("{s:s, s:o, s:i, s:I, s:o}", "kind", lk_bench_kind_name(target->kind), "name",
                     lk_result_string(target->name), "driver_version", target->driver_version,
                     "memory_bytes", (json_int_t)target->memory_bytes, "copy_bytes_per_second",
                     number_or_null(ceiling > 0 ? ceiling : NAN));
}

static json_t *timing_json(const lk_bench_plan *plan, const lk_bench_record *record)
{
    json_t *rows = json_array(), *variants = json_array(), *figures = json_object();
    int failed = 0;
    for (size_t i = 0, event_id = 0; i < record->row_count; event_id += record->rows[i++].valid)
        failed |= json_array_append_new(rows, row_json(plan, record, &record->rows[i], event_id));
    for (size_t i = 0; i < plan->variant_count; i++)
        failed |= json_array_append_new(variants, spread_json(plan, record, i));
    for (const lk_bench_figure *figure = record->figures;
         figure < record->figures + record->figure_count; figure++)
        failed |= json_object_set_new(
            figures, figure->name,
            json_pack("{s:f, s:s}", "value", figure->value, "meaning", figure->meaning));
    json_t *whole = json_pack("{s:i, s:s, s:o, s:o, s:b, s:o, s:o, s:o, s:{s:o, s:o}}",
                              "schema_version", LK_BENCH_SCHEMA_VERSION, "kind", "lockstep-timing",
                              "workload", lk_result_string(plan->workload), "commit",
                              lk_result_string(lk_commit()), "valid", record->valid, "device",
                              device_json(&record->target), "plan", lk_bench_plan_json(plan),
                              "rows", rows, "summary", "variants", variants, "figures", figures);
    if (!failed)
        return whole;
    json_decref(whole);
    return NULL;
}

lk_status lk_bench_write(const lk_bench_plan *plan, const lk_bench_record *record,
                         const char *folder, lk_error *err)
{
    LK_TRY(lk_bench_prepare_folder(folder, err));
    LK_TRY(lk_bench_write_timeline(plan, record, folder, err));
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/timing.json", folder));
    json_t *timing = timing_json(plan, record);
    const lk_status status = lk_json_file_write(timing, 0, path.text, err);
    json_decref(timing);
    return status;
}
