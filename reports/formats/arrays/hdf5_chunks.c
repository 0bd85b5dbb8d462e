#include "hdf5_chunks.h"

#include <lockstep/pointwise.h>

#include <libdeflate.h>

enum { MOST_CHUNK_BYTES = 256 << 20 };

static lk_status read_filters(h5_chunks *chunks, h5_id creation, lk_error *err)
{
    const int count = lk_h5.Pget_nfilters(creation);
    for (int i = 0; i < count; i++) {
        char name[64] = "";
        const int filter = lk_h5.Pget_filter2(creation, (unsigned)i, &(unsigned){0}, &(size_t){0},
                                              NULL, sizeof name, name, NULL);
        if (lk_h5.Zfilter_avail(filter) <= 0)
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "libhdf5 lacks its filter %d (%s); name a folder with that plugin in "
                           "HDF5_PLUGIN_PATH",
                           filter, name);
        const bool shuffles = filter == H5_SHUFFLE && i == 0 && count == 2;
        const bool deflates = filter == H5_DEFLATE && i == count - 1;
        chunks->shuffled |= shuffles;
        chunks->deflated |= deflates;
        chunks->usable &= shuffles || deflates;
    }
    return LK_OK;
}

lk_status lk_hdf5_chunks_begin(h5_chunks *chunks, h5_id dataset, bool as_stored,
                               lk_stored_array *stored, lk_error *err)
{
    lk_hdf5_chunks_free(chunks);
    h5_id creation = lk_h5.Dget_create_plist(dataset);
    const int rank = lk_h5.Pget_layout(creation) == H5_CHUNKED
                         ? lk_h5.Pget_chunk(creation, LK_MAX_RANK, stored->tile)
                         : 0;
    chunks->bytes = chunks->value_bytes = lk_dtype_size(stored->layout.dtype);
    chunks->usable = rank > 0 && as_stored;
    for (int axis = 0; rank > 0 && axis < stored->layout.rank; axis++) {
        if (axis >= rank)
            stored->tile[axis] = stored->layout.shape[axis];
        chunks->usable &=
            !__builtin_mul_overflow(chunks->bytes, stored->tile[axis], &chunks->bytes);
    }
    chunks->usable &= chunks->bytes <= MOST_CHUNK_BYTES;
    const lk_status status = read_filters(chunks, creation, err);
    lk_hdf5_release(&creation);
    return status;
}

static inline void gather(unsigned char *restrict values, const unsigned char *restrict planes,
                          size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            values[i * width + byte] = planes[byte * count + i];
}

/* With a constant width, the compiler uses vectors. */
LK_CPU_CLONES static void unshuffle(unsigned char *restrict values,
                                    const unsigned char *restrict planes, size_t bytes,
                                    size_t width)
{
    if (width == 8)
        gather(values, planes, bytes / 8, 8);
    else if (width == 4)
        gather(values, planes, bytes / 4, 4);
    else if (width == 2)
        gather(values, planes, bytes / 2, 2);
    else
        gather(values, planes, bytes / width, width);
}

static bool unpack(h5_chunks *c, size_t packed_bytes)
{
    c->inflater = c->inflater ?: libdeflate_alloc_decompressor();
    c->values = c->values ?: malloc(c->bytes);
    if (c->shuffled)
        c->planes = c->planes ?: malloc(c->bytes);
    unsigned char *inflated = c->shuffled ? c->planes : c->values;
    if (!c->inflater || !c->values || !inflated ||
        libdeflate_zlib_decompress(c->inflater, c->packed, packed_bytes, inflated, c->bytes,
                                   NULL) != LIBDEFLATE_SUCCESS)
        return false;
    if (c->shuffled)
        unshuffle(c->values, c->planes, c->bytes, c->value_bytes);
    c->packed_bytes = packed_bytes;
    return true;
}

static bool holds_the_same(const h5_chunks *twin, const h5_chunks *c, size_t packed_bytes)
{
    return twin && twin->packed_bytes == packed_bytes && twin->bytes == c->bytes &&
           twin->value_bytes == c->value_bytes && twin->shuffled == c->shuffled &&
           memcmp(twin->packed, c->packed, packed_bytes) == 0;
}

/* The values of the chunk at `start`; NULL if it cannot be had this way. One that is stored plain
 * is read to `place`, if that is given. */
static const unsigned char *read_chunk(h5_chunks *c, const h5_chunks *twin, h5_id dataset,
                                       const size_t *start, unsigned char *place)
{
    size_t bytes = 0;
    c->packed_bytes = 0;
    if (lk_h5.Dget_chunk_storage_size(dataset, start, &bytes) < 0 || bytes == 0 ||
        bytes > 2 * c->bytes + 1024 || (!c->deflated && bytes != c->bytes) ||
        !LK_RESERVE(c->packed, c->packed_capacity, bytes))
        return NULL;
    unsigned char *stored = place && !c->deflated ? place : c->packed;
    uint32_t skipped_filters = 0;
    if (lk_h5.Dread_chunk(dataset, 0, start, &skipped_filters, stored) < 0 || skipped_filters)
        return NULL;
    if (!c->deflated)
        return stored;
    return holds_the_same(twin, c, bytes) ? twin->values : unpack(c, bytes) ? c->values : NULL;
}

/* Copies the part of a chunk that is within the box. */
static void scatter(unsigned char *to, const unsigned char *from, const size_t *box_strides,
                    const size_t *chunk_strides, const size_t *extent, int rank)
{
    if (rank == 1)
        memcpy(to, from, *extent * *box_strides);
    for (size_t i = 0; rank > 1 && i < *extent; i++)
        scatter(to + i * *box_strides, from + i * *chunk_strides, box_strides + 1,
                chunk_strides + 1, extent + 1, rank - 1);
}

bool lk_hdf5_chunks_read(h5_chunks *c, const h5_chunks *twin, h5_id dataset,
                         const lk_stored_array *stored, const lk_box *box, void *values)
{
    const int rank = stored->layout.rank;
    if (!c->usable || rank < 1 || rank > LK_MAX_RANK)
        return false;
    const size_t *tile = stored->tile;
    size_t box_strides[LK_MAX_RANK], chunk_strides[LK_MAX_RANK];
    bool is_one_chunk = true;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const size_t end = box->start[axis] + box->extent[axis];
        if (box->start[axis] % tile[axis] || (end % tile[axis] && end < stored->layout.shape[axis]))
            return false;
        is_one_chunk &= box->extent[axis] == tile[axis];
        const bool last = axis == rank - 1;
        box_strides[axis] = last ? c->value_bytes : box_strides[axis + 1] * box->extent[axis + 1];
        chunk_strides[axis] = last ? c->value_bytes : chunk_strides[axis + 1] * tile[axis + 1];
    }
    lk_box part = {0};
    do {
        size_t start[LK_MAX_RANK];
        unsigned char *place = values;
        lk_box_clip(&part, tile, box->extent, rank);
        for (int axis = 0; axis < rank; axis++) {
            start[axis] = box->start[axis] + part.start[axis];
            place += part.start[axis] * box_strides[axis];
        }
        const unsigned char *chunk =
            read_chunk(c, twin, dataset, start, is_one_chunk ? place : NULL);
        if (!chunk)
            return false;
        if (chunk != place)
            scatter(place, chunk, box_strides, chunk_strides, part.extent, rank);
    } while (lk_box_advance(&part, tile, box->extent, rank));
    return true;
}

void lk_hdf5_chunks_free(h5_chunks *chunks)
{
    libdeflate_free_decompressor(chunks->inflater);
    free(chunks->packed);
    free(chunks->planes);
    free(chunks->values);
    *chunks = (h5_chunks){0};
}
