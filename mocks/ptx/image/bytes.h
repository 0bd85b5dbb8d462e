/* A stretch of an image, which may be damaged, and what all its readers do with one. */
#pragma once

#include "ptx/image/image.h"

#include <string.h>

typedef struct {
    const unsigned char *data;
    size_t size;
} lk_bytes;

static inline bool lk_bytes_hold(lk_bytes all, uint64_t offset, uint64_t size)
{
    return offset <= all.size && size <= all.size - offset;
}

static inline bool lk_bytes_take(lk_bytes all, uint64_t offset, void *out, size_t size)
{
    if (!lk_bytes_hold(all, offset, size))
        return false;
    memcpy(out, all.data + offset, size);
    return true;
}

static inline lk_status lk_image_damaged(lk_error *err, const char *what)
{
    return lk_fail(err, LK_ERR_INPUT, "damaged device code: %s", what);
}

static inline lk_status lk_image_out_of_memory(lk_error *err)
{
    return lk_fail(err, LK_ERR_MEMORY, "no host memory for device code");
}

/* Adds one more text to `ptx`, on lines of its own. */
static inline lk_status lk_ptx_append(lk_text *ptx, lk_bytes text, lk_error *err)
{
    if (ptx->length + text.size > LK_IMAGE_MAX_TEXT)
        return lk_image_damaged(err, "it declares more than 1 GiB of PTX");
    const size_t mark = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    lk_text_append(ptx, "\n", ptx->length ? 1 : 0);
    lk_text_append(ptx, (const char *)text.data + mark, text.size - mark);
    return ptx->failed ? lk_image_out_of_memory(err) : LK_OK;
}
