#include "array_stream.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHED_PIECE_BYTES = 128 << 10, /* both stay in the cache between being read and compared */
    THREAD_PIECE_BYTES = 4 << 20,   /* worth starting a thread for */
    LEAST_TILE_BYTES = 8 << 10,
    MIXED_TILE_BYTES = 8 << 20,
    MOST_TILE_BYTES = 256 << 20,
    PAGE_BYTES = 4096
};

typedef struct {
    const lk_selected_array *array;
    unsigned char *buffer;
    bool is_whole; /* the buffer holds all of the array, in C order */
    /* For fetch: which values to get, where they then are, and what went wrong. */
    size_t start, count;
    const void *values;
    lk_error error;
} side;

static lk_status allocate(side *s, size_t bytes, lk_error *err)
{
    s->buffer = aligned_alloc(PAGE_BYTES, (bytes / PAGE_BYTES + 1) * PAGE_BYTES);
    if (s->buffer)
        return LK_OK;
    return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu bytes of %s%s", bytes,
                   s->array->stored.layout.name,
                   s->is_whole ? " in C order; save both files in one order" : "");
}

static void *fetch(void *context)
{
    side *s = context;
    const size_t size = lk_dtype_size(s->array->stored.layout.dtype);
    s->values = s->buffer + (s->is_whole ? s->start * size : 0);
    if (!s->is_whole)
        (void)lk_array_file_read(s->array->file, s->buffer, s->count, &s->error);
    return NULL;
}

static lk_status fetch_both(side *got, side *want, bool side_by_side, lk_error *err)
{
    pthread_t thread;
    const bool threaded = side_by_side && pthread_create(&thread, NULL, fetch, want) == 0;
    (void)fetch(got);
    if (threaded)
        (void)pthread_join(thread, NULL);
    else
        (void)fetch(want);
    const lk_error *cause = got->error.status != LK_OK ? &got->error : &want->error;
    return cause->status == LK_OK ? LK_OK : lk_fail(err, cause->status, "%s", cause->message);
}

/* Inflating, decoding and checking a CRC cost far more than comparing. */
static bool is_costly(const side *s)
{
    const lk_array_format format = lk_array_file_format(s->array->file);
    return format == LK_ARRAYS_NPZ || format == LK_ARRAYS_VTK;
}

static lk_status stream_in_order(side *got, side *want, lk_comparison *comparison, lk_error *err)
{
    const lk_array *layout = &got->array->stored.layout;
    const size_t bytes = lk_array_bytes(layout), total = lk_array_count(layout);
    const bool side_by_side = is_costly(got) && is_costly(want) && bytes > THREAD_PIECE_BYTES;
    const size_t piece = side_by_side ? THREAD_PIECE_BYTES : CACHED_PIECE_BYTES;
    comparison->fortran_order =
        got->array->stored.fortran_order && want->array->stored.fortran_order;
    side *const sides[] = {got, want};
    for (size_t i = 0; i < LK_COUNT(sides); i++) {
        side *s = sides[i];
        s->is_whole = s->array->stored.fortran_order && !comparison->fortran_order;
        LK_TRY(allocate(s, s->is_whole || bytes < piece ? bytes : piece, err));
        if (s->is_whole)
            LK_TRY(lk_array_file_load(s->array->file, s->buffer, err));
    }
    const size_t most = piece / lk_dtype_size(layout->dtype);
    for (size_t done = 0; done < total; done += most) {
        got->start = want->start = done;
        got->count = want->count = total - done < most ? total - done : most;
        LK_TRY(fetch_both(got, want, side_by_side, err));
        lk_comparison_feed(comparison, got->values, want->values, got->count);
    }
    return LK_OK;
}

/* Sets a box that covers a chunk of either side, and returns its bytes; 0 if none serves. */
static size_t choose_tile(const lk_stored_array *got, const lk_stored_array *want, size_t *tile)
{
    const lk_array *layout = &got->layout;
    if (layout->rank < 1 || layout->rank > LK_MAX_RANK || !got->has_boxes || !want->has_boxes ||
        !(got->tile[0] || want->tile[0]) || lk_array_count(layout) == 0)
        return 0;
    size_t bytes = lk_dtype_size(layout->dtype);
    for (int axis = 0; axis < layout->rank; axis++) {
        const size_t larger =
            got->tile[axis] > want->tile[axis] ? got->tile[axis] : want->tile[axis];
        tile[axis] = larger < layout->shape[axis] ? larger : layout->shape[axis];
        bytes *= tile[axis];
    }
    /* A side with no chunks is read the faster, the longer the runs that lie together in it. */
    const bool mixed = !got->tile[0] || !want->tile[0];
    const size_t wanted = mixed                      ? MIXED_TILE_BYTES
                          : bytes < LEAST_TILE_BYTES ? CACHED_PIECE_BYTES
                                                     : 0;
    for (int axis = layout->rank - 1; axis >= (mixed && bytes >= LEAST_TILE_BYTES); axis--)
        while (bytes < wanted && tile[axis] < layout->shape[axis]) {
            const size_t wider =
                2 * tile[axis] < layout->shape[axis] ? 2 * tile[axis] : layout->shape[axis];
            bytes = bytes / tile[axis] * wider;
            tile[axis] = wider;
        }
    return bytes <= MOST_TILE_BYTES ? bytes : 0;
}

static lk_status stream_tiles(side *got, side *want, const size_t *tile, size_t bytes,
                              lk_comparison *comparison, lk_error *err)
{
    LK_TRY(allocate(got, bytes, err));
    LK_TRY(allocate(want, bytes, err));
    const lk_array *layout = &got->array->stored.layout;
    lk_box box = {0};
    do {
        lk_box_clip(&box, tile, layout->shape, layout->rank);
        LK_TRY(lk_array_file_read_box(got->array->file, &box, got->buffer, err));
        LK_TRY(lk_array_file_read_box(want->array->file, &box, want->buffer, err));
        lk_comparison_feed_box(comparison, &box, got->buffer, want->buffer);
    } while (lk_box_advance(&box, tile, layout->shape, layout->rank));
    return LK_OK;
}

lk_status lk_stream_arrays(const lk_selected_array *got, const lk_selected_array *want,
                           lk_comparison *comparison, lk_error *err)
{
    side a = {.array = got}, b = {.array = want};
    size_t tile[LK_MAX_RANK] = {0};
    const size_t tile_bytes = choose_tile(&got->stored, &want->stored, tile);
    const lk_status status = tile_bytes ? stream_tiles(&a, &b, tile, tile_bytes, comparison, err)
                                        : stream_in_order(&a, &b, comparison, err);
    free(a.buffer);
    free(b.buffer);
    return status;
}
