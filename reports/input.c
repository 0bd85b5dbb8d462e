#include <lockstep/input.h>

#include <errno.h>
#include <string.h>
#include <zlib.h>

static lk_status read_all(gzFile file, const char *path, size_t limit, lk_text *text, lk_error *err)
{
    char chunk[1 << 16];
    for (bool first = true;; first = false) {
        const int count = gzread(file, chunk, sizeof chunk);
        int code = Z_OK;
        const char *cause = gzerror(file, &code);
        if (code != Z_OK)
            return lk_fail(err, code == Z_ERRNO ? LK_ERR_IO : LK_ERR_INPUT, "cannot read %s",
                           cause);
        if (count <= 0)
            return LK_OK;
        if (memchr(chunk, '\0', (size_t)count))
            return lk_fail(err, LK_ERR_INPUT,
                           "%s has NUL bytes: it is binary or UTF-16; save it as UTF-8 text", path);
        const size_t mark = first && count >= 3 && memcmp(chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        lk_text_append(text, chunk + mark, (size_t)count - mark);
        if (text->failed)
            return lk_fail(err, LK_ERR_MEMORY, "no host memory to read %s", path);
        if (text->length > limit)
            return lk_fail(err, LK_ERR_INPUT, "%s is larger than the limit of %zu bytes", path,
                           limit);
    }
}

lk_status lk_input_read(const char *path, size_t limit, lk_text *text, lk_error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path, strerror(errno));
    const lk_status status = read_all(file, path, limit, text, err);
    gzclose(file);
    if (status != LK_OK)
        lk_text_free(text);
    return status;
}
