#include <lockstep/npy.h>

#include "npy_header.h"

#include <lockstep/file.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zip.h>

lk_status lk_npy_write(const char *path, const lk_array *array, lk_error *err)
{
    lk_text header = {0};
    lk_npy_header_format(&header, array);
    lk_output output;
    lk_status status = header.failed ? lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", path)
                                     : lk_output_open(&output, path, err);
    if (status == LK_OK) {
        (void)fwrite(header.data, 1, header.length, output.stream);
        if (lk_array_count(array) > 0)
            (void)fwrite(array->data, 1, lk_array_bytes(array), output.stream);
        status = lk_output_commit(&output, err);
    }
    lk_text_free(&header);
    return status;
}

/* libzip reads `header` and the values only when the archive is closed. */
static bool add_member(zip_t *archive, const lk_array *array, lk_text *header)
{
    lk_npy_header_format(header, array);
    if (header->failed) {
        zip_error_set(zip_get_error(archive), ZIP_ER_MEMORY, 0);
        return false;
    }
    char name[sizeof array->name + sizeof ".npy"];
    (void)snprintf(name, sizeof name, "%s.npy", array->name);
    const zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)header->data, header->length},
                                           {array->data, lk_array_bytes(array)}};
    zip_source_t *source = zip_source_buffer_fragment(archive, parts, parts[1].length ? 2 : 1, 0);
    const zip_int64_t index = source ? zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    /* Zip files hold local time, so this is the same date in every time zone. */
    struct tm date = {.tm_year = 80, .tm_mday = 1, .tm_hour = 12, .tm_isdst = -1};
    return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(archive, (zip_uint64_t)index, mktime(&date), 0) == 0;
}

lk_status lk_npz_write(const char *path, const lk_array *arrays, size_t count, lk_error *err)
{
    if (count == 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot write %s: there are no arrays", path);
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!archive)
        return lk_fail(err, LK_ERR_IO, "cannot write %s: it is no regular file", path);
    lk_text *headers = calloc(count, sizeof *headers);
    lk_status status = headers ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", path);
    for (size_t i = 0; i < count && status == LK_OK; i++)
        if (!add_member(archive, &arrays[i], &headers[i]))
            status = lk_fail(err, LK_ERR_ARGUMENT, "cannot add \"%s\" to %s: %s", arrays[i].name,
                             path, zip_strerror(archive));
    if (status == LK_OK && zip_close(archive) != 0)
        status = lk_fail(err, LK_ERR_IO, "cannot write %s: %s", path, zip_strerror(archive));
    if (status != LK_OK)
        zip_discard(archive);
    for (size_t i = 0; headers && i < count; i++)
        lk_text_free(&headers[i]);
    free(headers);
    return status;
}

static lk_status load_all(lk_array_file *file, const char *path, lk_arrays *set, lk_error *err)
{
    for (size_t i = 0; i < lk_array_file_count(file); i++) {
        lk_stored_array stored;
        LK_TRY(lk_array_file_select(file, i, &stored, err));
        const lk_array *layout = &stored.layout;
        if (strcmp(layout->name, lk_array_file_name(file, i)) != 0)
            return lk_fail(err, LK_ERR_INPUT, "%s: the name \"%s...\" is longer than %zu bytes",
                           path, layout->name, sizeof layout->name - 1);
        lk_array *array = NULL;
        LK_TRY(lk_arrays_add(set, layout->name, layout->dtype, layout->rank, layout->shape, &array,
                             err));
        LK_TRY(lk_array_file_load(file, array->data, err));
    }
    return LK_OK;
}

lk_status lk_npy_read(const char *path, lk_arrays *set, lk_error *err)
{
    lk_array_file *file = NULL;
    LK_TRY(lk_array_file_open(path, NULL, &file, err));
    const lk_array_format format = lk_array_file_format(file);
    const lk_status status =
        format == LK_ARRAYS_NPY || format == LK_ARRAYS_NPZ
            ? load_all(file, path, set, err)
            : lk_fail(err, LK_ERR_INPUT, "%s does not begin as a .npy or .npz file does", path);
    lk_array_file_close(file);
    if (status != LK_OK)
        lk_arrays_free(set);
    return status;
}
