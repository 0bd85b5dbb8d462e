/* The Kokkos kernel timer's <host>-<pid>.dat: the program's seconds as a double, then for each
 * kernel or region a record of
 *     u32 length of the rest, u32 name length, name, u64 calls, f64 seconds, f64 squares, u32 type
 * in native byte order with no padding. */
#include "readers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { BYTES_BESIDE_NAME = 32, MAX_NAME_BYTES = 1 << 20, TYPE_REGION = 3 };

typedef struct {
    uint32_t rest, name;
} record_lengths;

static bool plausible(record_lengths lengths)
{
    return lengths.name <= MAX_NAME_BYTES && lengths.rest == lengths.name + BYTES_BESIDE_NAME;
}

static bool take(FILE *file, void *value, size_t size)
{
    return fread(value, 1, size, file) == size;
}

static lk_status read_record(FILE *file, lk_kernel_table *table, char *name, lk_error *err)
{
    record_lengths lengths;
    uint64_t calls;
    double times[2];
    uint32_t type;
    if (!take(file, &lengths, sizeof lengths))
        return lk_fail(err, LK_ERR_INPUT, "the file is truncated");
    if (!plausible(lengths))
        return lk_fail(err, LK_ERR_INPUT, "its lengths are corrupt");
    memset(name, 0, (size_t)lengths.name + 1);
    if (!take(file, name, lengths.name) || !take(file, &calls, sizeof calls) ||
        !take(file, times, sizeof times) || !take(file, &type, sizeof type))
        return lk_fail(err, LK_ERR_INPUT, "the file is truncated");
    if (type > TYPE_REGION)
        return lk_fail(err, LK_ERR_INPUT, "unknown kernel type %u", type);
    return type == TYPE_REGION ? LK_OK : lk_kernel_table_add(table, name, times[0], calls, err);
}

static lk_status read_records(FILE *file, long size, lk_profile_source *source, lk_error *err)
{
    char *name = malloc(MAX_NAME_BYTES + 1);
    lk_status status = name ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no memory for a kernel's name");
    for (long at; status == LK_OK && (at = ftell(file)) < size;) {
        status = read_record(file, source->table, name, err);
        if (status != LK_OK)
            lk_error_prefix(err, "%s, Kokkos record at byte %ld", source->path, at);
    }
    free(name);
    source->table->profiler = LK_PROFILER_KOKKOS;
    source->tables = 1;
    return status;
}

lk_status lk_read_kokkos_binary(lk_profile_source *source, lk_error *err)
{
    /* A pipe can be read only once, so it is left to the text readers. */
    struct stat about;
    if (stat(source->path, &about) != 0 || !S_ISREG(about.st_mode))
        return LK_OK;
    FILE *file = fopen(source->path, "rbe");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", source->path, strerror(errno));
    /* There is no magic number, but the first record's two lengths must agree. */
    double program_seconds;
    record_lengths first;
    const char *extension = strrchr(source->path, '.');
    lk_status status = LK_OK;
    if (!take(file, &program_seconds, sizeof program_seconds) ||
        !take(file, &first, sizeof first)) {
        if (extension && strcmp(extension, ".dat") == 0)
            status = lk_fail(err, LK_ERR_INPUT, "%s has no kernel table: it is empty or truncated",
                             source->path);
    } else if (plausible(first) && fseek(file, sizeof program_seconds, SEEK_SET) == 0) {
        status = read_records(file, about.st_size, source, err);
    }
    (void)fclose(file);
    return status;
}
