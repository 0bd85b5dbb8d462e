#include <lockstep/result.h>

#include <lockstep/text.h>

#include <errno.h>
#include <jansson.h>
#include <string.h>

enum { PICTURE_LIMIT = 8 << 20 };

static void append_base64(lk_text *text, const unsigned char bytes[3], size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
    for (size_t i = 0; i < 4; i++)
        lk_text_append(text, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
}

lk_status lk_result_picture(lk_result *result, const char *title, const char *png_path,
                            const char *caption, lk_error *err)
{
    FILE *file = fopen(png_path, "rbe");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", png_path, strerror(errno));
    lk_text encoded = {0};
    size_t total = 0;
    for (size_t count = 3; count == 3 && total <= PICTURE_LIMIT; total += count) {
        unsigned char bytes[3] = {0};
        count = fread(bytes, 1, 3, file);
        if (count)
            append_base64(&encoded, bytes, count);
    }
    lk_status status = LK_OK;
    if (ferror(file) || encoded.failed)
        status = lk_fail(err, LK_ERR_IO, "cannot read %s", png_path);
    else if (total > PICTURE_LIMIT)
        status = lk_fail(err, LK_ERR_INPUT, "%s is larger than %d bytes", png_path, PICTURE_LIMIT);
    else
        lk_result_exhibit(result, "picture", title,
                          json_pack("{ss so}", "png", lk_text_string(&encoded), "caption",
                                    lk_result_string(caption)));
    lk_text_free(&encoded);
    fclose(file);
    return status;
}
