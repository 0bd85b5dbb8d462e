/* A typed, named view of a dense array, and a set of arrays that owns its memory. */
#ifndef LOCKSTEP_ARRAY_H
#define LOCKSTEP_ARRAY_H

#include <lockstep/status.h>
#include <stdbool.h>
#include <stddef.h>

LK_BEGIN_API

typedef enum {
    LK_FLOAT16,
    LK_FLOAT32,
    LK_FLOAT64,
    LK_COMPLEX64,
    LK_COMPLEX128,
    LK_INT8,
    LK_INT16,
    LK_INT32,
    LK_INT64,
    LK_UINT8,
    LK_UINT16,
    LK_UINT32,
    LK_UINT64,
    LK_BOOL,
    LK_DTYPE_COUNT
} lk_dtype;

size_t lk_dtype_size(lk_dtype dtype);

/* NumPy's name for the type, such as "float32". */
const char *lk_dtype_name(lk_dtype dtype);

enum { LK_MAX_RANK = 32, LK_MAX_ARRAYS = 64 };

/* Values are in C order (the last index is fastest) and in the host's byte order. */
typedef struct {
    char name[64];
    lk_dtype dtype;
    int rank; /* 0 for a single value */
    size_t shape[LK_MAX_RANK];
    const char *const *axes; /* NULL, or `rank` static names for the indices, used in messages */
    void *data;
} lk_array;

/* A view of `data`, which it does not own. Needs 0 <= rank <= LK_MAX_RANK. */
lk_array lk_array_view(const char *name, lk_dtype dtype, int rank, const size_t *shape, void *data);

size_t lk_array_count(const lk_array *array);
size_t lk_array_bytes(const lk_array *array);

/* Writes where the value at flat `index` is: "[3, 7]", or "[y 3, x 7]" if the axes have names. */
void lk_array_place(const lk_array *array, size_t index, char *text, size_t size);

/* A part of an array: `extent` values along each axis, from `start` on. */
typedef struct {
    size_t start[LK_MAX_RANK], extent[LK_MAX_RANK];
} lk_box;

size_t lk_box_count(const lk_box *box, int rank);

/* Where the box's value at flat `position` is in the whole array, whose shape is given. */
size_t lk_box_index(const lk_box *box, const size_t *shape, int rank, size_t position);

/* For a walk over `shape` in tiles, from a box of zeros: sets the box's extent to as much of a tile
 * as fits at its start, and moves its start to the next tile. The latter is false after the last.
 */
void lk_box_clip(lk_box *box, const size_t *tile, const size_t *shape, int rank);
bool lk_box_advance(lk_box *box, const size_t *tile, const size_t *shape, int rank);

/* Start from {0}. */
typedef struct {
    size_t count;
    lk_array items[LK_MAX_ARRAYS];
} lk_arrays;

/* Appends an array and allocates it with every bit set, which is NaN in the floating-point types,
 * so that a value nobody wrote cannot pass for a result. `*out` stays valid until the set is freed.
 */
lk_status lk_arrays_add(lk_arrays *set, const char *name, lk_dtype dtype, int rank,
                        const size_t *shape, lk_array **out, lk_error *err);

/* NULL if the set has no such array. */
const lk_array *lk_arrays_find(const lk_arrays *set, const char *name);

/* Frees every array and leaves the set empty. */
void lk_arrays_free(lk_arrays *set);

LK_END_API
#endif
