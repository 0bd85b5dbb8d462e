/* An RGB picture, and PNG output. */
#ifndef LOCKSTEP_PICTURE_H
#define LOCKSTEP_PICTURE_H

#include <lockstep/result.h>

#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

typedef struct {
    uint8_t red, green, blue;
} lk_colour;

typedef struct {
    size_t width, height;
    lk_colour *pixels; /* row by row, from the top */
} lk_picture;

enum { LK_PICTURE_MAX_SIDE = 32768 };

/* Allocates a black picture; release it with lk_picture_free. */
lk_status lk_picture_create(lk_picture *picture, size_t width, size_t height, lk_error *err);
void lk_picture_free(lk_picture *picture);

/* `from` at 0 and `to` at 1; a share beyond those is clamped. */
lk_colour lk_colour_between(lk_colour from, lk_colour to, double share);

/* Blue at -1, near white at 0 and red at +1. Values beyond are clamped, and NaN is dark grey. */
lk_colour lk_colour_diverging(double value);

lk_status lk_picture_write_png(const lk_picture *picture, const char *path, lk_error *err);

/* Adds the picture to a result, for a report to show. */
lk_status lk_picture_exhibit(const lk_picture *picture, lk_result *result, const char *title,
                             const char *caption, lk_error *err);

LK_END_API

#endif
