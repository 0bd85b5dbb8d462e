/* Kernel tables in JSON: Lockstep's own, and the Kokkos kernel timer's flat and nested forms. */
#include "readers.h"

#include <lockstep/program_json.h>
#include <lockstep/result_file.h>

#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* Kokkos writes each name on a line of its own, between quotes, with nothing escaped. */
static void escape_names(lk_text *clean, const char *text)
{
    for (const char *key; (key = strstr(text, "-name\""));) {
        const char *end = key + strcspn(key, "\r\n");
        const char *open = key + strlen("-name\"");
        open += strspn(open, " :");
        const char *close = *open == '"' ? memrchr(open, '"', (size_t)(end - open)) : open;
        lk_text_append(clean, text, (size_t)(open - text));
        for (const char *at = open; at < end; at++) {
            if (at > open && at < close && (*at == '"' || *at == '\\' || (unsigned char)*at < ' '))
                lk_text_printf(clean, "\\u%04x", (unsigned)*at);
            else
                lk_text_append(clean, at, 1);
        }
        text = end;
    }
    lk_text_append(clean, text, strlen(text));
}

static lk_json parse(lk_json_file *file, const lk_profile_source *source)
{
    const lk_json root = lk_program_json_parse(file, source->path, source->text);
    if (root.value || !strstr(source->text, "\"kernel-name\""))
        return root;
    (void)lk_json_close(file, NULL);
    lk_text clean = {0};
    escape_names(&clean, source->text);
    const lk_json repaired = lk_program_json_parse(file, source->path, lk_text_string(&clean));
    lk_text_free(&clean);
    return repaired;
}

static void add_rows(lk_json rows, const char *const keys[3], lk_kernel_table *table)
{
    const size_t count = lk_json_length(rows, 0, SIZE_MAX);
    for (size_t i = 0; i < count && rows.file->error.status == LK_OK; i++) {
        const lk_json row = lk_json_item(rows, i);
        if (strcmp(lk_json_text(row.value, "kernel-type"), "REGION") == 0)
            continue;
        const char *name = lk_json_string(lk_json_need(row, keys[0]), "");
        const double seconds = lk_json_number(lk_json_need(row, keys[1]), 0, 1e12, 0);
        const int64_t calls = lk_json_integer(lk_json_need(row, keys[2]), 0, INT64_C(1) << 40, 0);
        lk_error cause;
        if (lk_kernel_table_add(table, name, seconds, (uint64_t)calls, &cause) != LK_OK)
            lk_json_refuse(row, "%s", cause.message);
    }
}

static void read_own(lk_json root, lk_kernel_table *table)
{
    static const char *const keys[] = {"name", "seconds", "calls"};
    lk_json_version(lk_json_need(root, "schema_version"), LK_KERNEL_TABLE_VERSION);
    (void)snprintf(table->device, sizeof table->device, "%s",
                   lk_json_string(lk_json_get(root, "device"), ""));
    add_rows(lk_json_need(root, "kernels"), keys, table);
}

/* The totals in these files mean different things in different releases, so they are not used. */
static void read_kokkos(lk_json root, lk_kernel_table *table)
{
    static const char *const keys[] = {"kernel-name", "total-time", "call-count"};
    table->profiler = LK_PROFILER_KOKKOS;
    const lk_json nested = lk_json_get(root, "kokkos-kernel-data");
    const lk_json rows =
        nested.value ? lk_json_need(nested, "kernel-perf-info") : lk_json_get(root, "kernel-data");
    if (!rows.value)
        lk_json_refuse(root, "no kernel table: this JSON is neither from the Kokkos kernel timer "
                             "nor from lockstep bench --kernel-table");
    add_rows(rows, keys, table);
}

lk_status lk_read_kernel_json(lk_profile_source *source, lk_error *err)
{
    lk_json_file file;
    const lk_json root = parse(&file, source);
    if (strcmp(lk_json_text(root.value, "kind"), "lockstep-kernel-table") == 0)
        read_own(root, source->table);
    else
        read_kokkos(root, source->table);
    source->tables = 1;
    return lk_json_close(&file, err);
}
