#include <lockstep/result.h>

#include <lockstep/text.h>

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_LIMIT = 8 << 20 };

void lk_result_png(lk_result *result, const char *title, const void *png, size_t size,
                   const char *caption)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    lk_text encoded = {0};
    for (size_t done = 0; done < size; done += 3) {
        unsigned char bytes[3] = {0};
        const size_t count = size - done < 3 ? size - done : 3;
        memcpy(bytes, (const char *)png + done, count);
        const unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; i < 4; i++)
            lk_text_append(&encoded, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    lk_result_exhibit(result, "picture", title,
                      json_pack("{ss so}", "png", encoded.failed ? NULL : lk_text_string(&encoded),
                                "caption", lk_result_string(caption)));
    lk_text_free(&encoded);
}

lk_status lk_result_picture(lk_result *result, const char *title, const char *png_path,
                            const char *caption, lk_error *err)
{
    FILE *file = fopen(png_path, "rbe");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", png_path, strerror(errno));
    void *png = malloc(PICTURE_LIMIT + 1);
    const size_t size = png ? fread(png, 1, PICTURE_LIMIT + 1, file) : 0;
    lk_status status = LK_OK;
    if (!png || ferror(file))
        status = lk_fail(err, LK_ERR_IO, "cannot read %s", png_path);
    else if (size > PICTURE_LIMIT)
        status = lk_fail(err, LK_ERR_INPUT, "%s is larger than %d bytes", png_path, PICTURE_LIMIT);
    else
        lk_result_png(result, title, png, size, caption);
    free(png);
    fclose(file);
    return status;
}
