/* VTK's XML formats: the shape and the values of the selected array. */
#include "vtk_index.h"

#include <lockstep/number.h>

#include <errno.h>

typedef struct {
    vtk_index index;
    vtk_stream *stream;
    size_t source;  /* that the stream is open on */
    lk_dtype dtype; /* as stored */
    bool swapped;
} vtk_file;

static lk_status open_file(lk_array_file *file, lk_error *err)
{
    vtk_file *v = file->state = calloc(1, sizeof *v);
    return v ? lk_vtk_index(file, &v->index, err)
             : lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", file->path);
}

static void close_file(void *state)
{
    vtk_file *v = state;
    lk_vtk_stream_close(v->stream);
    lk_vtk_index_free(&v->index);
    free(v);
}

static lk_status set_shape(const vtk_entry *entry, size_t values, lk_array *layout, lk_error *err)
{
    static const char *const grid_axes[] = {"z", "y", "x", "component"};
    const size_t tuples = values / entry->components;
    if (values % entry->components || (entry->tuples != SIZE_MAX && tuples != entry->tuples))
        return lk_fail(err, LK_ERR_INPUT, "it has %zu values, where %zu tuples of %zu are declared",
                       values, entry->tuples == SIZE_MAX ? tuples + 1 : entry->tuples,
                       entry->components);
    if (tuples > 0 && entry->sides[0] * entry->sides[1] * entry->sides[2] == tuples) {
        const int rank = entry->sides[2] > 1 ? 3 : 2;
        for (int axis = rank - 1; axis >= 0; axis--)
            layout->shape[layout->rank++] = entry->sides[axis];
        layout->axes = grid_axes + 3 - rank;
    } else {
        layout->shape[layout->rank++] = tuples;
    }
    if (entry->components > 1)
        layout->shape[layout->rank++] = entry->components;
    return LK_OK;
}

static lk_status select_array(lk_array_file *file, lk_error *err)
{
    vtk_file *v = file->state;
    const vtk_entry *entry = &v->index.entries[file->selected];
    const vtk_source *source = &v->index.sources[entry->source];
    file->stored = entry->stored;
    if (entry->is_given)
        return LK_OK;
    if (!v->stream || v->source != entry->source) {
        lk_vtk_stream_close(v->stream);
        v->source = entry->source;
        LK_TRY(lk_vtk_stream_open(source->path, &v->stream, err));
    }
    if (entry->appended && !source->appended_at)
        return lk_fail(err, LK_ERR_INPUT, "there is no appended data; is the file truncated?");
    const vtk_encoding encoding = entry->appended ? source->appended_encoding : entry->encoding;
    const uint64_t offset = entry->offset + (entry->appended ? source->appended_at : 0);
    uint64_t bytes = 0;
    if (offset)
        LK_TRY(lk_vtk_stream_begin(v->stream, offset, encoding, source->packing, &bytes, err));
    v->dtype = entry->stored.layout.dtype;
    v->swapped = source->packing.swapped && encoding != VTK_ASCII;
    file->stored.swapped = v->swapped && !entry->widened;
    if (entry->widened)
        file->stored.layout.dtype = LK_INT64;
    if (bytes % lk_dtype_size(v->dtype))
        return lk_fail(err, LK_ERR_INPUT, "its %ju bytes are no whole number of values",
                       (uintmax_t)bytes);
    return set_shape(entry, encoding == VTK_ASCII ? entry->words : bytes / lk_dtype_size(v->dtype),
                     &file->stored.layout, err);
}

static bool is_signed(lk_dtype dtype)
{
    return dtype >= LK_INT8 && dtype <= LK_INT64;
}

static bool parse_word(const char *word, lk_dtype dtype, unsigned char *value)
{
    const size_t size = lk_dtype_size(dtype);
    double real;
    if (dtype == LK_FLOAT32 || dtype == LK_FLOAT64) {
        if (!lk_number_parse(word, '.', &real))
            return false;
        memcpy(value, dtype == LK_FLOAT32 ? (void *)&(float){(float)real} : &real, size);
        return true;
    }
    char *end;
    errno = 0;
    const uint64_t bits =
        *word == '-' ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
    const uint64_t beyond = size == 8 ? 0 : (*word == '-' ? ~bits : bits) >> (8 * size);
    memcpy(value, (const char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - size : 0),
           size);
    return end != word && !*end && !errno && !beyond;
}

/* In place, from the last value down. */
static void widen(const vtk_file *v, unsigned char *values, size_t count)
{
    const size_t size = lk_dtype_size(v->dtype);
    const bool big = v->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    const uint64_t sign = is_signed(v->dtype) ? UINT64_C(1) << (8 * size - 1) : 0;
    for (size_t i = count; (size < 8 || v->swapped) && i-- > 0;) {
        uint64_t bits = 0;
        for (size_t byte = 0; byte < size; byte++)
            bits = bits << 8 | values[i * size + (big ? byte : size - 1 - byte)];
        bits = (bits ^ sign) - sign;
        memcpy(values + 8 * i, &bits, sizeof bits);
    }
}

static lk_status read_values(lk_array_file *file, void *values, size_t count, lk_error *err)
{
    const vtk_file *v = file->state;
    const vtk_entry *entry = &v->index.entries[file->selected];
    if (entry->is_given) {
        memcpy(values, entry->given + file->position, count * sizeof(double));
        return LK_OK;
    }
    const size_t size = lk_dtype_size(v->dtype);
    if (v->stream->encoding != VTK_ASCII)
        LK_TRY(lk_vtk_stream_read(v->stream, values, count * size, err));
    for (size_t i = 0; i < count && v->stream->encoding == VTK_ASCII; i++) {
        char word[1500];
        lk_vtk_stream_word(v->stream, word, sizeof word);
        if (!parse_word(word, v->dtype, (unsigned char *)values + i * size))
            return lk_fail(err, LK_ERR_INPUT, "value %zu: expected a %s, found \"%.40s\"",
                           file->position + i, lk_dtype_name(v->dtype), word);
    }
    if (entry->widened)
        widen(v, values, count);
    return LK_OK;
}

const lk_array_reader lk_vtk_reader = {open_file, select_array, read_values, NULL, close_file};
