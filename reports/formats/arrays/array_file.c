/* What all formats of arrays share: opening, byte order, and reading in pieces. */
#include "array_reader.h"

#include <lockstep/pointwise.h>

#include <byteswap.h>
#include <stdio.h>

lk_status lk_array_file_open(const char *path, const lk_stored_array *raw, lk_array_file **out,
                             lk_error *err)
{
    static const lk_array_reader *const readers[] = {
        [LK_ARRAYS_RAW] = &lk_numpy_reader, [LK_ARRAYS_NPY] = &lk_numpy_reader,
        [LK_ARRAYS_NPZ] = &lk_numpy_reader, [LK_ARRAYS_HDF5] = &lk_hdf5_reader,
        [LK_ARRAYS_VTK] = &lk_vtk_reader,   [LK_ARRAYS_COLUMNS] = &lk_columns_reader};
    *out = NULL;
    lk_array_format format;
    LK_TRY(lk_array_format_of(path, raw != NULL, &format, err));
    lk_array_file *file = calloc(1, sizeof *file);
    if (!file)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
    *file = (lk_array_file){.path = path, .format = format, .reader = readers[format]};
    if (raw && format == LK_ARRAYS_RAW)
        file->stored = *raw;
    const lk_status status = file->reader->open(file, err);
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
    if (file->state)
        file->reader->close(file->state);
    for (size_t i = 0; i < file->texts.capacity; i++)
        free((void *)(uintptr_t)file->texts.slots[i].value);
    lk_table_clear(&file->texts);
    lk_table_clear(&file->indices);
    lk_table_clear(&file->loose_indices);
    free((void *)file->names);
    free(file);
}

lk_array_format lk_array_file_format(const lk_array_file *file)
{
    return file->format;
}

bool lk_array_file_is_archive(const lk_array_file *file)
{
    return file->format != LK_ARRAYS_RAW && file->format != LK_ARRAYS_NPY;
}

size_t lk_array_file_count(const lk_array_file *file)
{
    return file->count;
}

const char *lk_array_file_name(const lk_array_file *file, size_t index)
{
    return file->names[index];
}

void lk_array_file_follow(lk_array_file *file, const lk_array_file *twin)
{
    file->twin = twin->format == file->format ? twin : NULL;
}

static lk_status locate(const lk_array_file *file, lk_status status, lk_error *err)
{
    const char *name = file->names[file->selected];
    if (status != LK_OK)
        lk_error_prefix(err, "%s%s%s", file->path, *name ? ", array " : "", name);
    return status;
}

lk_status lk_array_file_select(lk_array_file *file, size_t index, lk_stored_array *stored,
                               lk_error *err)
{
    if (index >= file->count)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s has no array number %zu", file->path, index);
    file->selected = index;
    file->position = 0;
    if (file->format != LK_ARRAYS_RAW)
        file->stored = (lk_stored_array){0};
    LK_TRY(locate(file, file->reader->select(file, err), err));
    lk_array *layout = &file->stored.layout;
    size_t bytes = lk_dtype_size(layout->dtype);
    for (int axis = 0; axis < layout->rank; axis++)
        if (__builtin_mul_overflow(bytes, layout->shape[axis], &bytes))
            return locate(file, lk_fail(err, LK_ERR_INPUT, "its shape is too large"), err);
    (void)snprintf(layout->name, sizeof layout->name, "%s", file->names[index]);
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

/* The largest box that starts at flat `position`, has no gaps, and has at most `count` values. */
static lk_box box_at(const lk_array *layout, size_t position, size_t count)
{
    lk_box box;
    size_t size = 1;
    bool growing = true;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        box.start[axis] = position % layout->shape[axis];
        position /= layout->shape[axis];
        const size_t room = layout->shape[axis] - box.start[axis];
        box.extent[axis] = !growing ? 1 : count / size < room ? count / size : room;
        size *= box.extent[axis];
        growing = growing && box.extent[axis] == layout->shape[axis];
    }
    return box;
}

lk_status lk_array_file_read_box(lk_array_file *file, const lk_box *box, void *values,
                                 lk_error *err)
{
    const lk_array *layout = &file->stored.layout;
    if (!file->reader->read_box)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s can be read only in order", file->path);
    LK_TRY(locate(file, file->reader->read_box(file, box, values, err), err));
    if (file->stored.swapped)
        swap_bytes(values, lk_box_count(box, layout->rank) * lk_dtype_size(layout->dtype),
                   layout->dtype);
    return LK_OK;
}

lk_status lk_array_file_read(lk_array_file *file, void *values, size_t count, lk_error *err)
{
    const lk_array *layout = &file->stored.layout;
    const size_t size = lk_dtype_size(layout->dtype);
    if (count > lk_array_count(layout) - file->position)
        return locate(file, lk_fail(err, LK_ERR_ARGUMENT, "it has no more values"), err);
    if (file->reader->read) {
        LK_TRY(locate(file, file->reader->read(file, values, count, err), err));
        if (file->stored.swapped)
            swap_bytes(values, count * size, layout->dtype);
    }
    for (size_t done = 0; done < count && !file->reader->read;) {
        const lk_box box = box_at(layout, file->position + done, count - done);
        LK_TRY(lk_array_file_read_box(file, &box, (char *)values + done * size, err));
        done += lk_box_count(&box, layout->rank);
    }
    file->position += count;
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
