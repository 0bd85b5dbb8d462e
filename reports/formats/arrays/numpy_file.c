/* .npy, .npz and raw files. */
#include "array_reader.h"
#include "npy_header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <zip.h>

typedef struct {
    lk_array_file *file;
    FILE *stream; /* of a .npy or raw file */
    uint64_t stream_bytes;
    zip_t *archive;
    zip_file_t *member;
    uint64_t bytes_left; /* of the selected file or member */
} numpy_file;

static lk_status list_members(lk_array_file *file, zip_t *archive, lk_error *err)
{
    const zip_int64_t count = zip_get_num_entries(archive, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *entry = zip_get_name(archive, (zip_uint64_t)i, ZIP_FL_ENC_GUESS) ?: "";
        const char *dot = strrchr(entry, '.');
        if (!dot || strcasecmp(dot, ".npy") != 0)
            return lk_fail(err, LK_ERR_INPUT, "%s is no .npz file: its member \"%s\" is no .npy",
                           file->path, entry);
        if (lk_table_find(&file->indices, entry, (size_t)(dot - entry)))
            return lk_fail(err, LK_ERR_INPUT, "%s has two members called \"%s\"", file->path,
                           entry);
        char *name = strndup(entry, (size_t)(dot - entry));
        const lk_status status =
            name ? lk_array_file_add(file, name, err)
                 : lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", file->path);
        free(name);
        LK_TRY(status);
    }
    return LK_OK;
}

static lk_status open_archive(lk_array_file *file, numpy_file *n, lk_error *err)
{
    int code = 0;
    n->archive = zip_open(file->path, ZIP_RDONLY, &code);
    if (n->archive)
        return list_members(file, n->archive, err);
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    lk_error_set(err, LK_ERR_INPUT, "%s is a truncated or corrupt .npz file: %s", file->path,
                 zip_error_strerror(&cause));
    zip_error_fini(&cause);
    return LK_ERR_INPUT;
}

static lk_status open_file(lk_array_file *file, lk_error *err)
{
    numpy_file *n = file->state = calloc(1, sizeof *n);
    if (!n)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", file->path);
    n->file = file;
    if (file->format == LK_ARRAYS_NPZ)
        return open_archive(file, n, err);
    struct stat about;
    n->stream = fopen(file->path, "rbe");
    if (!n->stream || fstat(fileno(n->stream), &about) != 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", file->path, strerror(errno));
    n->stream_bytes = (uint64_t)about.st_size;
    (void)setvbuf(n->stream, NULL, _IONBF, 0);
    return lk_array_file_add(file, "", err);
}

static void close_file(void *state)
{
    numpy_file *n = state;
    if (n->member)
        (void)zip_fclose(n->member);
    if (n->archive)
        zip_discard(n->archive);
    if (n->stream)
        (void)fclose(n->stream);
    free(n);
}

static lk_status read_bytes(numpy_file *n, void *bytes, size_t count, lk_error *err)
{
    if (count > n->bytes_left)
        return lk_fail(err, LK_ERR_INPUT, "it is truncated");
    n->bytes_left -= count;
    if (!n->archive) {
        if (fread(bytes, 1, count, n->stream) == count)
            return LK_OK;
        return lk_fail(err, LK_ERR_IO, "%s",
                       ferror(n->stream) ? strerror(errno) : "it shrank while being read");
    }
    /* libzip checks the CRC when it is asked for a byte past the end. */
    char extra;
    if (zip_fread(n->member, bytes, count) == (zip_int64_t)count &&
        (n->bytes_left > 0 || zip_fread(n->member, &extra, 1) == 0))
        return LK_OK;
    const bool silent = zip_error_code_zip(zip_file_get_error(n->member)) == ZIP_ER_OK;
    return lk_fail(err, LK_ERR_INPUT, "it is corrupt: %s",
                   silent ? "its length is not the one listed" : zip_file_strerror(n->member));
}

static lk_status read_header(numpy_file *n, lk_error *err)
{
    unsigned char start[LK_NPY_MAGIC_BYTES + 2] = {0}, size[4] = {0};
    LK_TRY(read_bytes(n, start, sizeof start, err));
    const int major = start[LK_NPY_MAGIC_BYTES], minor = start[LK_NPY_MAGIC_BYTES + 1];
    if (memcmp(start, LK_NPY_MAGIC, LK_NPY_MAGIC_BYTES) != 0)
        return lk_fail(err, LK_ERR_INPUT, "it does not begin as a .npy file does");
    if (major < 1 || major > 3 || minor != 0)
        return lk_fail(err, LK_ERR_INPUT, "unknown .npy version %d.%d", major, minor);
    LK_TRY(read_bytes(n, size, major == 1 ? 2 : 4, err));
    const size_t length =
        size[0] | (size_t)size[1] << 8 | (size_t)size[2] << 16 | (size_t)size[3] << 24;
    if (length > LK_NPY_MAX_HEADER_BYTES)
        return lk_fail(err, LK_ERR_INPUT, "its header claims %zu bytes; the limit is %d", length,
                       LK_NPY_MAX_HEADER_BYTES);
    char *text = calloc(length + 1, 1);
    if (!text)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for its header");
    lk_status status = read_bytes(n, text, length, err);
    if (status == LK_OK)
        status = lk_npy_header_parse(text, &n->file->stored, err);
    free(text);
    return status;
}

static lk_status rewind_to_array(numpy_file *n, lk_error *err)
{
    if (!n->archive) {
        n->bytes_left = n->stream_bytes;
        return fseek(n->stream, 0, SEEK_SET) == 0 ? LK_OK
                                                  : lk_fail(err, LK_ERR_IO, "%s", strerror(errno));
    }
    if (n->member)
        (void)zip_fclose(n->member);
    zip_stat_t about;
    n->member = zip_fopen_index(n->archive, n->file->selected, 0);
    if (!n->member || zip_stat_index(n->archive, n->file->selected, 0, &about) != 0)
        return lk_fail(err, LK_ERR_INPUT, "it cannot be opened: %s", zip_strerror(n->archive));
    n->bytes_left = about.size;
    return LK_OK;
}

static lk_status select_array(lk_array_file *file, lk_error *err)
{
    numpy_file *n = file->state;
    LK_TRY(rewind_to_array(n, err));
    if (n->file->format != LK_ARRAYS_RAW)
        LK_TRY(read_header(n, err));
    lk_array *layout = &file->stored.layout;
    if (layout->rank < 0) {
        layout->rank = 1;
        layout->shape[0] = (n->bytes_left - 1) / lk_dtype_size(layout->dtype) + 1;
    }
    if (n->bytes_left == lk_array_bytes(layout))
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT, "it is %s: %zu %s values take %zu bytes, but it has %" PRIu64,
                   n->bytes_left < lk_array_bytes(layout) ? "truncated" : "too long",
                   lk_array_count(layout), lk_dtype_name(layout->dtype), lk_array_bytes(layout),
                   n->bytes_left);
}

static lk_status read_values(lk_array_file *file, void *values, size_t count, lk_error *err)
{
    return read_bytes(file->state, values, count * lk_dtype_size(file->stored.layout.dtype), err);
}

const lk_array_reader lk_numpy_reader = {open_file, select_array, read_values, NULL, close_file};
