/* Lockstep's kernel table, as benchmarks: each kernel is one, and its launches are its samples. */
#include "readers.h"

#include <lockstep/kernel_table.h>

void lk_read_kernel_times(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->family = LK_BENCHMARKS_KERNELS;
    file->format = "a kernel table";
    lk_json_version(lk_json_need(root, "schema_version"), LK_KERNEL_TABLE_VERSION);
    if (metric && strcmp(metric, "seconds") != 0)
        lk_json_refuse(root, "its one metric is seconds, not \"%s\"", metric);
    const lk_json rows = lk_json_need(root, "kernels");
    for (size_t i = 0, count = lk_json_length(rows, 0, SIZE_MAX); i < count; i++) {
        const lk_json row = lk_json_item(rows, i);
        const double calls = lk_json_number(lk_json_need(row, "calls"), 0, 0x1p40, 0);
        const double seconds = lk_json_time(lk_json_need(row, "seconds"));
        const lk_json deviation = lk_json_get(row, "deviation_seconds");
        lk_benchmark_add_at(row, file, lk_json_string(lk_json_need(row, "name"), ""),
                            calls < 1 ? (lk_samples){0}
                            : deviation.value
                                ? lk_summarised_samples(calls, seconds / calls,
                                                        lk_json_number(deviation, 0, 1e12, 0))
                                : lk_one_sample(seconds / calls),
                            NULL);
    }
}
