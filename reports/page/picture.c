#include <lockstep/picture.h>

#include <lockstep/file.h>

#include <math.h>
#include <png.h>
#include <stdlib.h>

_Static_assert(sizeof(lk_colour) == 3, "libpng takes the pixels as packed bytes");

lk_status lk_picture_create(lk_picture *picture, size_t width, size_t height, lk_error *err)
{
    *picture = (lk_picture){0};
    if (width == 0 || height == 0 || width > LK_PICTURE_MAX_SIDE || height > LK_PICTURE_MAX_SIDE)
        return lk_fail(err, LK_ERR_ARGUMENT, "a picture has 1 to %d pixels a side, not %zu by %zu",
                       LK_PICTURE_MAX_SIDE, width, height);
    lk_colour *pixels = calloc(width * height, sizeof *pixels);
    if (!pixels)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu by %zu pixels", width, height);
    *picture = (lk_picture){width, height, pixels};
    return LK_OK;
}

void lk_picture_free(lk_picture *picture)
{
    free(picture->pixels);
    *picture = (lk_picture){0};
}

static uint8_t blend(uint8_t from, uint8_t to, double share)
{
    return (uint8_t)lround(from + (to - from) * share);
}

lk_colour lk_colour_between(lk_colour from, lk_colour to, double share)
{
    share = fmin(fmax(share, 0), 1);
    return (lk_colour){blend(from.red, to.red, share), blend(from.green, to.green, share),
                       blend(from.blue, to.blue, share)};
}

lk_colour lk_colour_diverging(double value)
{
    static const lk_colour stops[] = {
        {10, 50, 120}, {90, 160, 210}, {248, 248, 246}, {235, 125, 90}, {125, 10, 35}};
    if (isnan(value))
        return (lk_colour){64, 64, 64};
    const double position = 2 * (fmin(fmax(value, -1), 1) + 1);
    const size_t below = position < 3 ? (size_t)position : 3;
    return lk_colour_between(stops[below], stops[below + 1], position - (double)below);
}

/* The caller frees `*bytes`, after a failure too. */
static lk_status encode(const lk_picture *picture, void **bytes, size_t *size, lk_error *err)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = (png_uint_32)picture->height,
                       .format = PNG_FORMAT_RGB};
    *size = PNG_IMAGE_PNG_SIZE_MAX(image);
    *bytes = malloc(*size);
    if (!*bytes || !png_image_write_to_memory(&image, *bytes, size, 0, picture->pixels, 0, NULL))
        return lk_fail(err, LK_ERR_MEMORY, "cannot encode %zu by %zu pixels as PNG: %s",
                       picture->width, picture->height, *bytes ? image.message : "out of memory");
    return LK_OK;
}

lk_status lk_picture_write_png(const lk_picture *picture, const char *path, lk_error *err)
{
    void *bytes = NULL;
    size_t size = 0;
    lk_status status = encode(picture, &bytes, &size, err);
    if (status == LK_OK)
        status = lk_file_write(path, bytes, size, err);
    free(bytes);
    return status;
}

lk_status lk_picture_exhibit(const lk_picture *picture, lk_result *result, const char *title,
                             const char *caption, lk_error *err)
{
    void *bytes = NULL;
    size_t size = 0;
    const lk_status status = encode(picture, &bytes, &size, err);
    if (status == LK_OK)
        lk_result_png(result, title, bytes, size, caption);
    free(bytes);
    return status;
}
