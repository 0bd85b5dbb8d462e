/* Reads the chunks of a dataset as they are stored, and undoes the two usual filters itself, which
 * is several times as fast as libhdf5's way. */
#pragma once

#include "array_reader.h"
#include "hdf5_library.h"

/* Start from {0}. */
typedef struct {
    bool usable, deflated, shuffled;
    size_t bytes, value_bytes; /* of a chunk, and of a value */
    /* The latest chunk: as stored, and as values. No chunk is kept if packed_bytes is 0. */
    unsigned char *packed, *planes, *values;
    size_t packed_bytes, packed_capacity;
    struct libdeflate_decompressor *inflater;
} h5_chunks;

/* Sets `stored->tile` if the dataset has chunks. LK_ERR_UNAVAILABLE if a filter is missing. */
lk_status lk_hdf5_chunks_begin(h5_chunks *chunks, h5_id dataset, bool as_stored,
                               lk_stored_array *stored, lk_error *err);

/* False if `box` is not made of whole chunks, or anything is unusual: libhdf5 then reads it, or
 * says what is wrong. `twin`, if given, may just have unpacked the same bytes. */
bool lk_hdf5_chunks_read(h5_chunks *chunks, const h5_chunks *twin, h5_id dataset,
                         const lk_stored_array *stored, const lk_box *box, void *values);

void lk_hdf5_chunks_free(h5_chunks *chunks);
