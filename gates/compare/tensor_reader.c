#include "tensor_reader.h"

#include <stdlib.h>
#include <string.h>

/* A piece of the host's stays in its cache, and one of a device's outweighs the call. */
enum { HOST_PIECE_BYTES = 256 << 10, DEVICE_PIECE_BYTES = 4 << 20 };

lk_array lk_tensor_layout(const lk_tensor *tensor)
{
    return lk_array_view(tensor->name ? tensor->name : "", tensor->dtype, tensor->rank,
                         tensor->shape, NULL);
}

static void add_axis(lk_tensor_reader *reader, size_t extent, ptrdiff_t stride)
{
    const int last = reader->rank - 1;
    if (last > 0 && reader->strides[last] == stride * (ptrdiff_t)extent) {
        extent *= reader->shape[last];
        reader->rank--;
    }
    reader->shape[reader->rank] = extent;
    reader->strides[reader->rank++] = stride;
}

lk_status lk_tensor_reader_open(lk_tensor_reader *reader, const lk_tensor *tensor, bool reversed,
                                size_t piece, lk_error *err)
{
    const size_t bytes = lk_dtype_size(tensor->dtype);
    *reader = (lk_tensor_reader){.tensor = tensor, .value_bytes = bytes, .rank = 1, .shape = {1}};
    size_t count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        const int axis = reversed ? tensor->rank - 1 - i : i;
        count *= tensor->shape[axis];
        if (tensor->shape[axis] > 1)
            add_axis(reader, tensor->shape[axis], tensor->strides[axis]);
    }
    add_axis(reader, 1, (ptrdiff_t)bytes);
    reader->piece = count;
    if (count == 0 || (!tensor->download && reader->rank == 2))
        return LK_OK;
    if (!piece)
        piece = (tensor->download ? DEVICE_PIECE_BYTES : HOST_PIECE_BYTES) / bytes;
    reader->piece = piece < count ? piece : count;
    reader->room = malloc(reader->piece * bytes);
    reader->spare = malloc(tensor->download ? reader->piece * bytes : 1);
    return reader->room && reader->spare
               ? LK_OK
               : lk_fail(err, LK_ERR_MEMORY, "no memory for %zu values of an array", reader->piece);
}

void lk_tensor_reader_close(lk_tensor_reader *reader)
{
    free(reader->room);
    free(reader->spare);
}

static inline __attribute__((always_inline)) void pack(char *to, const char *from, size_t width,
                                                       size_t rows, ptrdiff_t pitch)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * width, from + (ptrdiff_t)row * pitch, width);
}

static void pack_rows(char *to, const char *from, size_t width, size_t rows, ptrdiff_t pitch)
{
    if (width == sizeof(float))
        pack(to, from, sizeof(float), rows, pitch);
    else if (width == sizeof(double))
        pack(to, from, sizeof(double), rows, pitch);
    else
        pack(to, from, width, rows, pitch);
}

/* Only the bytes of the values are touched, since those between them may never have been set. */
static lk_status download_rows(const lk_tensor_reader *reader, char *to, uint64_t address,
                               size_t width, size_t rows, ptrdiff_t pitch, lk_error *err)
{
    lk_download *download = reader->tensor->download;
    if (pitch >= (ptrdiff_t)width)
        return download(to, address, width, rows, (size_t)pitch, err);
    if (pitch == 0) {
        LK_TRY(download(reader->spare, address, width, 1, width, err));
        pack_rows(to, reader->spare, width, rows, 0);
    } else if (-pitch >= (ptrdiff_t)width) {
        LK_TRY(download(reader->spare, address - (rows - 1) * (size_t)-pitch, width, rows,
                        (size_t)-pitch, err));
        pack_rows(to, reader->spare + (rows - 1) * width, width, rows, -(ptrdiff_t)width);
    } else {
        for (size_t row = 0; row < rows; row++)
            LK_TRY(
                download(to + row * width, address + row * (uint64_t)pitch, width, 1, width, err));
    }
    return LK_OK;
}

static uint64_t address_of(const lk_tensor_reader *reader, size_t index)
{
    uint64_t address = reader->tensor->address;
    for (int axis = reader->rank - 1; axis >= 0; axis--) {
        address += index % reader->shape[axis] * (uint64_t)reader->strides[axis];
        index /= reader->shape[axis];
    }
    return address;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

lk_status lk_tensor_read(const lk_tensor_reader *reader, size_t first, size_t count,
                         const void **values, lk_error *err)
{
    const size_t run = reader->shape[reader->rank - 1], height = reader->shape[reader->rank - 2];
    const ptrdiff_t pitch = reader->strides[reader->rank - 2];
    char *to = reader->room;
    *values = to ? to : (char *)(uintptr_t)address_of(reader, first);
    for (const size_t end = first + count; to && first < end;) {
        const size_t length = least(run - first % run, end - first);
        const size_t rows =
            length < run ? 1 : least(height - first / run % height, (end - first) / run);
        const size_t width = length * reader->value_bytes;
        const uint64_t address = address_of(reader, first);
        if (reader->tensor->download)
            LK_TRY(download_rows(reader, to, address, width, rows,
                                 rows > 1 ? pitch : (ptrdiff_t)width, err));
        else
            pack_rows(to, (const char *)(uintptr_t)address, width, rows, pitch);
        to += rows * width;
        first += rows * length;
    }
    return LK_OK;
}
