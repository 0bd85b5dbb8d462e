#include <lockstep/kernel_table.h>

#include "name_index.h"

#include <lockstep/result_file.h>

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

/* Far above any real run, and low enough that no sum overflows or loses a launch as a double. */
static const double max_seconds = 1e12;
static const uint64_t max_calls = UINT64_C(1) << 40;

static lk_kernel_row *new_row(lk_kernel_table *table, const char *name)
{
    lk_kernel_row *row = LK_APPEND(table->rows, table->count);
    if (row)
        row->name = lk_name_index_add(&table->index, name, table->count - 1);
    if (row && !row->name)
        table->count--;
    return row && row->name ? row : NULL;
}

lk_status lk_kernel_table_add(lk_kernel_table *table, const char *name, double seconds,
                              uint64_t calls, lk_error *err)
{
    if (!(seconds >= 0 && seconds <= max_seconds) || calls > max_calls)
        return lk_fail(err, LK_ERR_INPUT,
                       "kernel \"%.200s\" cannot have taken %g s in %" PRIu64 " launches", name,
                       seconds, calls);
    size_t position;
    lk_kernel_row *row = lk_name_index_find(table->index, name, &position) ? &table->rows[position]
                                                                           : new_row(table, name);
    if (!row)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a kernel table");
    row->seconds += seconds;
    row->calls += calls;
    return LK_OK;
}

const lk_kernel_row *lk_kernel_table_find(const lk_kernel_table *table, const char *name)
{
    size_t position;
    return lk_name_index_find(table->index, name, &position) ? &table->rows[position] : NULL;
}

lk_kernel_row lk_kernel_table_total(const lk_kernel_table *table)
{
    lk_kernel_row total = {0};
    for (size_t i = 0; i < table->count; i++) {
        total.seconds += table->rows[i].seconds;
        total.calls += table->rows[i].calls;
    }
    return total;
}

lk_status lk_kernel_table_write(const lk_kernel_table *table, const char *path, lk_error *err)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < table->count; i++) {
        const lk_kernel_row *row = &table->rows[i];
        (void)json_array_append_new(
            kernels,
            json_pack("{so sf sI so*}", "name", lk_result_string(row->name), "seconds",
                      row->seconds, "calls", (json_int_t)row->calls, "deviation_seconds",
                      row->deviation_seconds > 0 ? json_real(row->deviation_seconds) : NULL));
    }
    const bool complete = json_array_size(kernels) == table->count;
    json_t *root = json_pack("{ss si so so}", "kind", "lockstep-kernel-table", "schema_version",
                             LK_KERNEL_TABLE_VERSION, "device", lk_result_string(table->device),
                             "kernels", kernels);
    const lk_status status = complete && root
                                 ? lk_json_file_write(root, 0, path, err)
                                 : lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", path);
    json_decref(root);
    return status;
}

void lk_kernel_table_free(lk_kernel_table *table)
{
    free(table->rows);
    lk_name_index_free(table->index);
    lk_text_free(&table->warnings);
    *table = (lk_kernel_table){0};
}

const char *lk_profiler_name(lk_profiler profiler)
{
    static const char *const names[] = {[LK_PROFILER_LOCKSTEP] = "Lockstep",
                                        [LK_PROFILER_KOKKOS] = "the Kokkos kernel timer",
                                        [LK_PROFILER_NSIGHT_SYSTEMS] = "Nsight Systems",
                                        [LK_PROFILER_NSIGHT_COMPUTE] = "Nsight Compute"};
    return names[profiler];
}
