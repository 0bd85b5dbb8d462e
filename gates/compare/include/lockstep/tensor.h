/* The rules of compare.h on arrays that lie as other libraries keep them: with any strides, on the
 * host or on a device. Nothing is copied whole. */
#ifndef LOCKSTEP_TENSOR_H
#define LOCKSTEP_TENSOR_H

#include <lockstep/compare.h>

LK_BEGIN_API

/* Brings `rows` rows of `width` bytes to the host, where they follow each other with no gap. On the
 * device each starts `pitch` >= `width` bytes after the one before. */
typedef lk_status lk_download(void *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                              lk_error *err);

typedef struct {
    const char *name;      /* may be NULL, except in a set */
    uint64_t address;      /* of the value whose indices are all 0 */
    lk_download *download; /* NULL for host memory */
    lk_dtype dtype;
    int rank;
    size_t shape[LK_MAX_RANK];
    ptrdiff_t strides[LK_MAX_RANK]; /* in bytes */
} lk_tensor;

/* `count` values in a row, on the host. */
lk_tensor lk_tensor_of(lk_dtype dtype, size_t count, const void *values);

/* As lk_compare. */
lk_status lk_tensor_compare(const lk_tensor *got, const lk_tensor *want,
                            const lk_tolerance *tolerance, lk_error *err);

/* As lk_compare_sets, for sets of any size whose names are in the order of strcmp. */
lk_status lk_tensor_compare_sets(const lk_tensor *got, size_t got_count, const lk_tensor *want,
                                 size_t want_count, const lk_tolerance *tolerance, lk_error *err);

/* NaN stands in the same places, and not in all. The types may differ in their precision. */
lk_status lk_tensor_compare_masks(const lk_tensor *got, const lk_tensor *want, lk_error *err);

/* The lk_checksum of a set of tensors, in their order, each of which is copied unless it is dense
 * and on the host. LK_ERR_CHECK if the set would not have parity with itself. */
lk_status lk_tensor_checksum(const lk_tensor *set, size_t count, uint64_t *sum, lk_error *err);

LK_END_API

#endif
