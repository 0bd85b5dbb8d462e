/* Lists the arrays of an HDF5 file: datasets, the members of records, and attributes. */
#pragma once

#include "hdf5_types.h"

#include <internal/table.h>

/* Opening a small dataset costs far more than reading it, so it is read while it is listed. */
typedef struct {
    lk_dtype dtype;
    bool swapped;
    int rank;
    size_t words[]; /* the shape, and then the values */
} h5_small;

typedef struct {
    char *object;
    h5_small *small; /* or NULL */
    char *attribute; /* NULL for the dataset itself */
    uint64_t link;   /* or else, a text: a soft link to no dataset, or the names of the axes */
    double scale, offset;
    h5_route route;
} h5_entry;

/* One entry for each name of the file. */
typedef struct {
    h5_entry *entries;
    size_t count, small_bytes;
    lk_table axes; /* their text, by their references: each name takes a search of the file */
} h5_index;

/* Release with lk_hdf5_index_free, after a failure too. */
lk_status lk_hdf5_index(lk_array_file *file, h5_id root, h5_index *index, lk_error *err);
void lk_hdf5_index_free(h5_index *index);
