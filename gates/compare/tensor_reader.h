/* Gives the values of a tensor in C order, a piece at a time. */
#pragma once

#include <lockstep/tensor.h>

typedef struct {
    const lk_tensor *tensor;
    size_t value_bytes;
    /* Its axes, joined where they can be. The last is a run of neighbours, and there are two or
     * more. */
    int rank;
    size_t shape[LK_MAX_RANK + 2];
    ptrdiff_t strides[LK_MAX_RANK + 2];
    size_t piece;       /* the most values to ask for at once */
    char *room, *spare; /* NULL for a tensor that is read in place */
} lk_tensor_reader;

/* Its name, type and shape. */
lk_array lk_tensor_layout(const lk_tensor *tensor);

/* With `reversed` the first index is the fastest. `piece` is 0 for a size that suits it. Close the
 * reader after any outcome. */
lk_status lk_tensor_reader_open(lk_tensor_reader *reader, const lk_tensor *tensor, bool reversed,
                                size_t piece, lk_error *err);
void lk_tensor_reader_close(lk_tensor_reader *reader);

/* `*values` lasts until the next call. */
lk_status lk_tensor_read(const lk_tensor_reader *reader, size_t first, size_t count,
                         const void **values, lk_error *err);
