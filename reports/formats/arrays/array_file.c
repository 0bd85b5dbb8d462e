#include "npy_header.h"

#include <lockstep/pointwise.h>

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <zip.h>

struct lk_array_file {
    const char *path;
    FILE *stream; /* of a .npy or raw file */
    uint64_t stream_bytes;
    bool is_raw;
    zip_t *archive;
    zip_file_t *member;
    json_t *names, *indices; /* of the members: a list, and an object from name to position */
    size_t selected;
    lk_stored_array stored;
    uint64_t bytes_left; /* of the selected file or member */
};

static bool has_suffix(const char *text, const char *suffix)
{
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}

static lk_status list_members(lk_array_file *file, lk_error *err)
{
    file->names = json_array();
    file->indices = json_object();
    const zip_int64_t count = zip_get_num_entries(file->archive, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *entry = zip_get_name(file->archive, (zip_uint64_t)i, ZIP_FL_ENC_GUESS);
        if (!entry || !has_suffix(entry, ".npy"))
            return lk_fail(err, LK_ERR_INPUT, "%s is no .npz file: its member \"%s\" is no .npy",
                           file->path, entry ? entry : "");
        json_t *name = json_stringn_nocheck(entry, strlen(entry) - strlen(".npy"));
        if (json_array_append_new(file->names, name) != 0)
            return lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", file->path);
        if (json_object_get(file->indices, json_string_value(name)))
            return lk_fail(err, LK_ERR_INPUT, "%s has two members called \"%s\"", file->path,
                           entry);
        if (json_object_set_new_nocheck(file->indices, json_string_value(name), json_integer(i)))
            return lk_fail(err, LK_ERR_MEMORY, "no memory to list %s", file->path);
    }
    return LK_OK;
}

static lk_status open_archive(lk_array_file *file, lk_error *err)
{
    int code = 0;
    file->archive = zip_open(file->path, ZIP_RDONLY, &code);
    if (file->archive)
        return list_members(file, err);
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    lk_error_set(err, LK_ERR_INPUT, "%s is a truncated or corrupt .npz file: %s", file->path,
                 zip_error_strerror(&cause));
    zip_error_fini(&cause);
    return LK_ERR_INPUT;
}

static lk_status open_file(lk_array_file *file, const lk_stored_array *raw, lk_error *err)
{
    const char *path = file->path;
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return lk_fail(err, LK_ERR_INPUT, "%s is not a regular file", path);
    file->stream = fopen(path, "rbe");
    if (!file->stream || fstat(fileno(file->stream), &about) != 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path, strerror(errno));
    file->stream_bytes = (uint64_t)about.st_size;
    (void)setvbuf(file->stream, NULL, _IONBF, 0);

    char magic[LK_NPY_MAGIC_BYTES] = {0};
    if (fread(magic, 1, sizeof magic, file->stream) == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is empty", path);
    if (memcmp(magic, LK_NPY_MAGIC, sizeof magic) == 0)
        return LK_OK;
    if (raw && !has_suffix(path, ".npy") && !has_suffix(path, ".npz")) {
        file->is_raw = true;
        file->stored = *raw;
        return LK_OK;
    }
    if (memcmp(magic, "PK\3\4", 4) == 0 || memcmp(magic, "PK\5\6", 4) == 0)
        return open_archive(file, err);
    if (magic[0] == '\x80' && magic[1] >= 2 && magic[1] <= 5)
        return lk_fail(err, LK_ERR_INPUT, "%s is a Python pickle, which is never read", path);
    return lk_fail(err, LK_ERR_INPUT, "%s does not begin as a .npy or .npz file does%s", path,
                   raw ? "" : "; raw binary needs --dtype");
}

lk_status lk_array_file_open(const char *path, const lk_stored_array *raw, lk_array_file **out,
                             lk_error *err)
{
    *out = NULL;
    lk_array_file *file = calloc(1, sizeof *file);
    if (!file)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
    file->path = path;
    const lk_status status = open_file(file, raw, err);
    if (status == LK_OK)
        *out = file;
    else
        lk_array_file_close(file);
    return status;
}

void lk_array_file_close(lk_array_file *file)
{
    if (!file)
        return;
    if (file->member)
        (void)zip_fclose(file->member);
    if (file->archive)
        zip_discard(file->archive);
    if (file->stream)
        (void)fclose(file->stream);
    json_decref(file->names);
    json_decref(file->indices);
    free(file);
}

bool lk_array_file_is_archive(const lk_array_file *file)
{
    return file->archive != NULL;
}

size_t lk_array_file_count(const lk_array_file *file)
{
    return file->archive ? json_array_size(file->names) : 1;
}

const char *lk_array_file_name(const lk_array_file *file, size_t index)
{
    return file->archive ? json_string_value(json_array_get(file->names, index)) : "";
}

bool lk_array_file_find(const lk_array_file *file, const char *name, size_t *index)
{
    const json_t *position = json_object_get(file->indices, name);
    *index = (size_t)json_integer_value(position);
    return file->archive ? position != NULL : *name == '\0';
}

static lk_status locate(const lk_array_file *file, lk_status status, lk_error *err)
{
    if (status != LK_OK)
        lk_error_prefix(err, "%s%s%s", file->path, file->archive ? ", array " : "",
                        lk_array_file_name(file, file->selected));
    return status;
}

static lk_status read_bytes(lk_array_file *file, void *bytes, size_t count, lk_error *err)
{
    if (count > file->bytes_left)
        return lk_fail(err, LK_ERR_INPUT, "it is truncated");
    file->bytes_left -= count;
    if (!file->archive) {
        if (fread(bytes, 1, count, file->stream) == count)
            return LK_OK;
        return lk_fail(err, LK_ERR_IO, "%s",
                       ferror(file->stream) ? strerror(errno) : "it shrank while being read");
    }
    /* libzip checks the CRC when it is asked for a byte past the end. */
    char extra;
    if (zip_fread(file->member, bytes, count) == (zip_int64_t)count &&
        (file->bytes_left > 0 || zip_fread(file->member, &extra, 1) == 0))
        return LK_OK;
    const bool silent = zip_error_code_zip(zip_file_get_error(file->member)) == ZIP_ER_OK;
    return lk_fail(err, LK_ERR_INPUT, "it is corrupt: %s",
                   silent ? "its length is not the one listed" : zip_file_strerror(file->member));
}

static lk_status read_header(lk_array_file *file, lk_error *err)
{
    unsigned char start[LK_NPY_MAGIC_BYTES + 2] = {0}, size[4] = {0};
    LK_TRY(read_bytes(file, start, sizeof start, err));
    const int major = start[LK_NPY_MAGIC_BYTES], minor = start[LK_NPY_MAGIC_BYTES + 1];
    if (memcmp(start, LK_NPY_MAGIC, LK_NPY_MAGIC_BYTES) != 0)
        return lk_fail(err, LK_ERR_INPUT, "it does not begin as a .npy file does");
    if (major < 1 || major > 3 || minor != 0)
        return lk_fail(err, LK_ERR_INPUT, "unknown .npy version %d.%d", major, minor);
    LK_TRY(read_bytes(file, size, major == 1 ? 2 : 4, err));
    const size_t length =
        size[0] | (size_t)size[1] << 8 | (size_t)size[2] << 16 | (size_t)size[3] << 24;
    if (length > LK_NPY_MAX_HEADER_BYTES)
        return lk_fail(err, LK_ERR_INPUT, "its header claims %zu bytes; the limit is %d", length,
                       LK_NPY_MAX_HEADER_BYTES);
    char *text = calloc(length + 1, 1);
    if (!text)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for its header");
    lk_status status = read_bytes(file, text, length, err);
    if (status == LK_OK)
        status = lk_npy_header_parse(text, &file->stored, err);
    free(text);
    return status;
}

static lk_status rewind_to_array(lk_array_file *file, lk_error *err)
{
    if (!file->archive) {
        file->bytes_left = file->stream_bytes;
        return fseek(file->stream, 0, SEEK_SET) == 0
                   ? LK_OK
                   : lk_fail(err, LK_ERR_IO, "%s", strerror(errno));
    }
    if (file->member)
        (void)zip_fclose(file->member);
    zip_stat_t about;
    file->member = zip_fopen_index(file->archive, file->selected, 0);
    if (!file->member || zip_stat_index(file->archive, file->selected, 0, &about) != 0)
        return lk_fail(err, LK_ERR_INPUT, "it cannot be opened: %s", zip_strerror(file->archive));
    file->bytes_left = about.size;
    return LK_OK;
}

static lk_status start_array(lk_array_file *file, lk_error *err)
{
    LK_TRY(rewind_to_array(file, err));
    if (!file->is_raw)
        LK_TRY(read_header(file, err));
    lk_array *layout = &file->stored.layout;
    if (layout->rank < 0) {
        layout->rank = 1;
        layout->shape[0] = (file->bytes_left - 1) / lk_dtype_size(layout->dtype) + 1;
    }
    (void)snprintf(layout->name, sizeof layout->name, "%s",
                   lk_array_file_name(file, file->selected));
    if (file->bytes_left == lk_array_bytes(layout))
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT, "it is %s: %zu %s values take %zu bytes, but it has %" PRIu64,
                   file->bytes_left < lk_array_bytes(layout) ? "truncated" : "too long",
                   lk_array_count(layout), lk_dtype_name(layout->dtype), lk_array_bytes(layout),
                   file->bytes_left);
}

lk_status lk_array_file_select(lk_array_file *file, size_t index, lk_stored_array *stored,
                               lk_error *err)
{
    if (index >= lk_array_file_count(file))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s has no array number %zu", file->path, index);
    file->selected = index;
    LK_TRY(locate(file, start_array(file, err), err));
    *stored = file->stored;
    return LK_OK;
}

#define SWAP_WORDS(bits)                                                                           \
    for (size_t at = 0; at < bytes / ((bits) / 8); at++) {                                         \
        uint##bits##_t word;                                                                       \
        memcpy(&word, data + at * sizeof word, sizeof word);                                       \
        word = bswap_##bits(word);                                                                 \
        memcpy(data + at * sizeof word, &word, sizeof word);                                       \
    }

LK_CPU_CLONES static void swap_bytes(unsigned char *data, size_t bytes, lk_dtype dtype)
{
    const bool is_complex = dtype == LK_COMPLEX64 || dtype == LK_COMPLEX128;
    const size_t width = lk_dtype_size(dtype) / (is_complex ? 2 : 1);
    if (width == 2) {
        SWAP_WORDS(16)
    } else if (width == 4) {
        SWAP_WORDS(32)
    } else if (width == 8) {
        SWAP_WORDS(64)
    }
}

lk_status lk_array_file_read(lk_array_file *file, void *values, size_t count, lk_error *err)
{
    const size_t bytes = count * lk_dtype_size(file->stored.layout.dtype);
    LK_TRY(locate(file, read_bytes(file, values, bytes, err), err));
    if (file->stored.swapped)
        swap_bytes(values, bytes, file->stored.layout.dtype);
    return LK_OK;
}

lk_status lk_array_file_load(lk_array_file *file, void *values, lk_error *err)
{
    const lk_array *layout = &file->stored.layout;
    const size_t count = lk_array_count(layout), size = lk_dtype_size(layout->dtype);
    if (!file->stored.fortran_order)
        return lk_array_file_read(file, values, count, err);

    size_t strides[LK_MAX_RANK] = {0}, index[LK_MAX_RANK] = {0}, offset = 0;
    for (int axis = layout->rank - 1; axis >= 0; axis--)
        strides[axis] =
            axis == layout->rank - 1 ? size : strides[axis + 1] * layout->shape[axis + 1];
    unsigned char chunk[1 << 15];
    const size_t most = sizeof chunk / size;
    for (size_t done = 0; done < count; done++) {
        if (done % most == 0)
            LK_TRY(lk_array_file_read(file, chunk, count - done < most ? count - done : most, err));
        memcpy((char *)values + offset, chunk + done % most * size, size);
        for (int axis = 0; axis < layout->rank; axis++) {
            offset += strides[axis];
            if (++index[axis] < layout->shape[axis])
                break;
            offset -= strides[axis] * index[axis];
            index[axis] = 0;
        }
    }
    return LK_OK;
}
